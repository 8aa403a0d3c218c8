"""The sweep: finding pauses that have waited too long, and ending their threads where that is safe."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviews.models import Delivery, Graph, Pause, Status
from reviews.models.pauses import IS_PENDING, OPEN, TO_EXPIRE, TROUBLED
from reviews.runtime.checkpoints import Unreachable
from reviews.workflow import audit, locks
from reviews.workflow.delivering import deliveries
from reviews.workflow.errors import Unavailable
from reviews.workflow.operating import recover, reminders
from reviews.workflow.watching import watch

BATCH = 500
TIMER_BATCH = 50  # threads ended in one round, so that people's verdicts do not queue behind them
TIMER_BUDGET = 10  # seconds
NEVER = "Another pause of this thread never expires."

Fate = Literal["stale", "ending", "escalated", "left"]
Deadline = Callable[[Pause], datetime | None]


@dataclass(frozen=True, slots=True)
class Finding:
    pause: Pause
    fate: Fate = "stale"
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Swept:
    findings: list[Finding]
    next: UUID | None  # the following call's `after`


def sweep(
    actor: str, older_than: timedelta | None = None, end: bool = False, after: UUID | None = None
) -> Swept:
    """One batch of stale pauses, oldest first. Stale is past `older_than`, or else past `stale_after`."""
    now = timezone.now()
    is_stale = Q(stale_at__lte=now) if older_than is None else Q(paused_at__lte=now - older_than)
    stale = Pause.objects.filter(IS_PENDING, is_stale).order_by("paused_at", "id")
    batch = dict(following(stale, "paused_at", after).values_list("id", "thread_id")[:BATCH])
    refresh(set(batch.values()))
    pauses = list(stale.filter(id__in=batch).defer("search"))

    def deadline(pause: Pause) -> datetime:
        return pause.stale_at if older_than is None else pause.paused_at + older_than

    threads = dict.fromkeys(pause.thread_id for pause in pauses) if end else {}
    fates = {thread_id: _expire(thread_id, deadline, actor) for thread_id in threads}
    findings = [Finding(pause, *fates.get(pause.thread_id, ("stale", ""))) for pause in pauses]
    return Swept(findings, list(batch)[-1] if len(batch) == BATCH else None)


def on_timer(may_go_on: Callable[[], bool] = lambda: True) -> None:
    """Remind at `stale_after`, and end threads at `expire_after`. What is left waits for the next round."""
    stop_at = time.monotonic() + TIMER_BUDGET
    while reminders.remind_stale() == reminders.BATCH and may_go_on() and time.monotonic() < stop_at:
        pass
    threads = dict.fromkeys(_expired().values_list("thread_id", flat=True)[:TIMER_BATCH])
    with suppress(Unavailable):  # The watcher reports the outage, and nothing is ended on old news.
        refresh(threads)
        for thread_id in threads:
            _expire(thread_id, lambda pause: pause.expires_at, audit.SYSTEM)


def following(pauses: QuerySet[Pause], column: str, after: UUID | None) -> QuerySet[Pause]:
    """Those that come after a pause in the order of `column` and id, whatever has become of it."""
    at = Pause.objects.filter(id=after).values_list(column, flat=True).first() if after else None
    if at is None:
        return pauses
    return pauses.filter(Q(**{f"{column}__gt": at}) | Q(id__gt=after), **{f"{column}__gte": at})


def _expired() -> QuerySet[Pause]:
    now = timezone.now()
    siblings = Pause.objects.filter(thread_id=OuterRef("thread_id"))
    has_time = siblings.filter(IS_PENDING, expires_at__gt=now)
    ending = Delivery.objects.filter(
        thread_id=OuterRef("thread_id"), finished_at=None, task=Delivery.Task.END
    )
    due = Pause.objects.filter(TO_EXPIRE, ~Exists(has_time), ~Exists(ending), expires_at__lte=now)
    return due.order_by("expires_at")


def refresh(thread_ids: Collection[str]) -> None:
    try:
        if thread_ids:
            watch.refresh(list(thread_ids))
    except Unreachable as error:
        raise Unavailable(str(error)) from None


def _expire(thread_id: str, deadline: Deadline, actor: str) -> tuple[Fate, str]:
    """Ending a thread ends all of its pauses, so each of them has a say."""
    with locks.changing([thread_id]):
        now, thread = timezone.now(), Pause.objects.filter(thread_id=thread_id).defer("search")
        waiting = list(thread.filter(status__in=OPEN).order_by("paused_at", "id"))
        limits = {pause: deadline(pause) for pause in waiting if pause.status != Status.DELIVERING}
        overdue = [pause for pause, limit in limits.items() if limit and limit <= now]
        if deliveries.is_ending(thread_id):
            return "ending", ""
        if not overdue:
            return "left", "It was decided or withdrawn meanwhile."
        if reason := _obstacle(waiting, thread) or (NEVER if None in limits.values() else ""):
            _spare(overdue, actor, reason)
            return "escalated", reason
        if len(overdue) < len(waiting):
            return "left", "Another pause of this thread is not that old yet."
        recover.order(overdue[0], recover.ending(overdue[0]), actor)
        return "ending", ""


def _obstacle(waiting: Sequence[Pause], thread: QuerySet[Pause]) -> str:
    """Why a person must look: ending would overrule someone, strand approved work, or bury a doubt."""
    if any(pause.status in TROUBLED for pause in waiting):
        return "A pause of this thread has failed or is in doubt."
    step = thread.filter(checkpoint_id__in={pause.checkpoint_id for pause in waiting})
    was_answered = ~IS_PENDING | Q(deliveries__handed_over_at__isnull=False)
    if any(pause.status == Status.DELIVERING for pause in waiting) or step.filter(was_answered).exists():
        return "The paused step already has a verdict."
    if any(pause.signatures_given for pause in waiting):
        return "The paused step already has a signature."
    graphs = {pause.graph for pause in waiting}
    if not graphs <= settings.CONFIG.graphs.keys():
        return "No configured graph fits this thread."
    if Graph.objects.filter(name__in=graphs).exclude(error="").exists():
        return "Its graph could not be loaded."
    return ""


def _spare(overdue: Sequence[Pause], actor: str, reason: str) -> None:
    """Escalate once. The timer looks again only if the pause's time starts anew."""
    Pause.objects.filter(id__in=[pause.id for pause in overdue]).update(spared_at=timezone.now())
    untold = [pause for pause in overdue if not pause.spared_at or pause.spared_at < pause.paused_at]
    audit.append(reminders.escalate(untold, actor, f"The sweep did not end the thread. {reason}"))
