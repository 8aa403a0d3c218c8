"""Why a change was refused. Each message is a sentence for the person who asked."""

from reviews.payloads.values import Path


class Refused(Exception):
    status = 422


class BadVerdict(Refused):
    """`path` is the place in the payload that caused it, if there is one."""

    def __init__(self, message: str, path: Path = ()) -> None:
        super().__init__(message)
        self.path = path


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404


class Conflict(Refused):
    """The pause is no longer what the person saw: it changed, or someone else got there first."""

    status = 409


class Unavailable(Refused):
    status = 503
