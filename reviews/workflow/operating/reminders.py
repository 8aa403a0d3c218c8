"""Reminding people of a pause, and escalating it. Mail and webhooks follow from the events."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from reviews.models import Event, Pause, Status, User
from reviews.models.pauses import TO_REMIND, TROUBLED
from reviews.workflow import access, audit, locks

BATCH = 500
STALE = "It has waited longer than stale_after."


def remind_stale() -> int:
    """Remind and escalate one batch of the pauses that have turned stale, once each. Returns its size."""
    due = Pause.objects.filter(TO_REMIND, stale_at__lte=timezone.now())
    batch = dict(due.order_by("stale_at").values_list("id", "thread_id")[:BATCH])
    if batch:
        with locks.changing(set(batch.values())):
            pauses = list(due.filter(id__in=batch).defer("search"))
            passed_on = [pause for pause in pauses if _group(pause) not in ("", pause.escalated_to)]
            audit.append([*_remind(pauses, audit.SYSTEM), *escalate(passed_on, audit.SYSTEM, STALE)])
    return len(batch)


def remind(user: User, pause_ids: Collection[UUID]) -> int:
    """Returns how many of them still needed someone."""
    access.require_operator(user)
    chosen = access.pauses(user).filter(status__in=(Status.PENDING, *TROUBLED), id__in=pause_ids)
    with locks.changing(set(chosen.values_list("thread_id", flat=True))):
        pauses = list(chosen.defer("search"))
        audit.append(_remind(pauses, user.email))
    return len(pauses)


def escalate(pauses: Sequence[Pause], actor: str, reason: str) -> list[Event]:
    """Open the pauses to their graphs' `escalate_to`. The caller has locked them, and appends the events."""
    for group in {_group(pause) for pause in pauses}:
        ids = [pause.id for pause in pauses if _group(pause) == group]
        Pause.objects.filter(id__in=ids).update(escalated_to=group)
    return [audit.event("escalated", actor, pause, group=_group(pause), reason=reason) for pause in pauses]


def _remind(pauses: Sequence[Pause], actor: str) -> list[Event]:
    Pause.objects.filter(id__in=[pause.id for pause in pauses]).update(reminded_at=timezone.now())
    return [audit.event("reminded", actor, pause) for pause in pauses]


def _group(pause: Pause) -> str:
    graph = settings.CONFIG.graphs.get(pause.graph)
    return graph.escalate_to if graph else ""
