"""After a restore, no open pause can be trusted: its action may have run since the backup was taken."""

from collections.abc import Callable

from reviews.models import Pause, Status
from reviews.models.pauses import TROUBLED
from reviews.runtime.checkpoints import Unreachable
from reviews.workflow import agents, locks
from reviews.workflow.delivering import outcomes
from reviews.workflow.errors import Unavailable
from reviews.workflow.pauses import Changes
from reviews.workflow.watching import watch

RESTORED = (
    "The database was restored from a backup, which does not know what happened after it was taken. "
    "This action may have run since. Find out before it goes ahead."
)


def doubt_deliveries() -> None:
    """Leave to an operator whatever was on its way, or had failed."""
    _change_each((Status.DELIVERING, *TROUBLED), _doubt)


def warn_reviewers() -> None:
    """Bring each pending pause back with the reason, and with no signatures. Raises Unavailable."""
    _change_each((Status.PENDING,), _warn)


def _doubt(pause: Pause, changes: Changes) -> None:
    outcomes.cancel_deliveries([pause], Status.IN_DOUBT)
    changes.close(pause, Status.IN_DOUBT, RESTORED)


def _warn(pause: Pause, changes: Changes) -> None:
    try:
        head = agents.checkpoints().head(pause.thread_id)
    except Unreachable as error:
        raise Unavailable(str(error)) from None
    if head and watch.is_waiting(pause, head):
        outcomes.reopen(pause, RESTORED, head, changes)


def _change_each(statuses: tuple[Status, ...], change: Callable[[Pause, Changes], None]) -> None:
    pauses = Pause.objects.filter(status__in=statuses)
    for pause_id, thread_id in pauses.order_by("paused_at", "id").values_list("id", "thread_id"):
        with locks.changing([thread_id]):
            changes = Changes()
            if pause := pauses.filter(id=pause_id).first():
                change(pause, changes)
            changes.save()
