"""Why a change was refused. Each message is a sentence for the person who asked."""


class Refused(Exception):
    status = 422


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404


class Conflict(Refused):
    """The pause is no longer what the person saw: it changed, or someone else got there first."""

    status = 409


class Unavailable(Refused):
    status = 503
