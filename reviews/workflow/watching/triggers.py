"""Installing and removing the trigger. Both change the agents' tables, so both are events."""

import psycopg

from reviews.runtime import trigger
from reviews.runtime.checkpoints import Unreachable
from reviews.workflow import agents, audit
from reviews.workflow.errors import Forbidden, Unavailable


def set_trigger(*, installed: bool) -> None:
    try:
        with agents.checkpoints().connection() as connection:
            try:
                (trigger.install if installed else trigger.remove)(connection)
            except psycopg.errors.LockNotAvailable:
                raise Unavailable(
                    "A long transaction is using the checkpoint tables. Try again later."
                ) from None
            except psycopg.errors.InsufficientPrivilege:
                raise Forbidden(
                    "This needs the owner of the checkpoint tables. Put its URL in PAUSEDESK_CHECKPOINTS_URL "
                    "for this one command, with Pausedesk's own in PAUSEDESK_DATABASE_URL. Then grant "
                    "Pausedesk's role SELECT and DELETE on pausedesk_changes."
                ) from None
    except Unreachable as error:
        raise Unavailable(str(error)) from None
    audit.record("trigger_installed" if installed else "trigger_removed", audit.SYSTEM)
