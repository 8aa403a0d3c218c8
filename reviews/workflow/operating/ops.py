"""The pauses that need an operator, and what an operator can do to several at once."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.models import Delivery, Pause, Status, User
from reviews.models.pauses import IS_PENDING, IS_UNANSWERABLE, OPEN, TROUBLED
from reviews.workflow import access, claims, locks
from reviews.workflow.errors import Conflict, Refused
from reviews.workflow.operating import recover, sweep
from reviews.workflow.queue import COUNT_CAP

PAGE_SIZE = 50
SLOW = timedelta(minutes=1)
# In the order of urgency, each with the column that it is listed by.
LISTS = {
    "in_doubt": "paused_at",
    "failed": "paused_at",
    "slow": "paused_at",
    "unanswerable": "paused_at",
    "stale": "stale_at",
}


@dataclass(frozen=True, slots=True)
class Page:
    pauses: list[Pause]
    next: UUID | None


@dataclass(frozen=True, slots=True)
class Ending:
    """What ending one thread would do. `token` names the state that this was said of."""

    pause: Pause
    token: str  # empty if it cannot be ended now
    consequence: str
    warning: str = ""


@dataclass(frozen=True, slots=True)
class Done:
    count: int
    refusals: list[str]


def count(user: User, name: str) -> int:
    """At most COUNT_CAP + 1, which stands for "more than COUNT_CAP"."""
    return int(_listed(user, name).values(LISTS[name])[: COUNT_CAP + 1].count())


def stale_count(user: User) -> int:
    return count(user, "stale")


def page(user: User, name: str, after: UUID | None = None) -> Page:
    found = sweep.following(_listed(user, name), LISTS[name], after)
    pauses = list(found.select_related("claimed_by").defer("search")[: PAGE_SIZE + 1])
    return Page(pauses[:PAGE_SIZE], pauses[PAGE_SIZE - 1].id if len(pauses) > PAGE_SIZE else None)


def chosen(user: User, pause_ids: Collection[UUID]) -> list[Pause]:
    access.require_operator(user)
    if len(pause_ids) > PAGE_SIZE:
        raise Refused(f"Choose at most {PAGE_SIZE} pauses at a time.")
    found = access.pauses(user).filter(id__in=pause_ids).select_related("claimed_by").defer("search")
    return list(found.order_by("paused_at", "id"))


def assignees(pauses: Sequence[Pause]) -> list[User]:
    """Those who may decide at least one of the pauses."""
    people = User.objects.filter(is_active=True).order_by("email")
    kinds = {(pause.graph, pause.escalated_to): pause for pause in pauses}.values()
    return [person for person in people if any(access.may_decide(person, pause) for pause in kinds)]


def reassign(user: User, pause_ids: Collection[UUID], email: str) -> Done:
    pauses, refusals = chosen(user, pause_ids), []
    for pause in pauses:
        try:
            claims.assign(user, pause.id, email)
        except Refused as error:
            refusals.append(str(error))
    return Done(len(pauses) - len(refusals), refusals)


def endings(user: User, pause_ids: Collection[UUID]) -> list[Ending]:
    """The preview, with one entry for each thread. Raises Unavailable."""
    sweep.refresh({pause.thread_id for pause in chosen(user, pause_ids)})
    pauses = sorted(chosen(user, pause_ids), key=lambda pause: pause.status in OPEN)
    return [_ending(pause) for pause in {pause.thread_id: pause for pause in pauses}.values()]


def end(user: User, tokens: dict[UUID, str]) -> Done:
    """End each thread that is still as its preview showed it."""
    pauses, refusals = chosen(user, tokens), []
    sweep.refresh({pause.thread_id for pause in pauses})
    for pause in pauses:
        try:
            with locks.changing([pause.thread_id]):
                pause.refresh_from_db()
                if not tokens[pause.id] or tokens[pause.id] != _ending(pause).token:
                    raise Conflict("A thread that changed after the preview was left alone.")
                recover.order(pause, recover.ending(pause), user.email)
        except Conflict as error:
            refusals.append(str(error))
    return Done(len(pauses) - len(refusals), refusals)


def _listed(user: User, name: str) -> QuerySet[Pause]:
    now = timezone.now()
    conditions = {
        "in_doubt": Q(status=Status.IN_DOUBT),
        "failed": Q(status=Status.FAILED),
        "slow": Q(status=Status.DELIVERING, changed_at__lte=now - SLOW),
        "unanswerable": IS_UNANSWERABLE,
        "stale": IS_PENDING & Q(stale_at__lte=now),
    }
    return access.pauses(user).filter(conditions[name]).order_by(LISTS[name], "id")


def _ending(pause: Pause) -> Ending:
    trouble = recover.trouble(pause)
    remedy = next((remedy for remedy in trouble.remedies if remedy.task == Delivery.Task.END), None)
    if remedy is None:
        why = "no configured graph fits it" if pause.status == Status.PENDING else _status(pause)
        return Ending(pause, "", f"The thread will be left alone: {why}.")
    siblings = Pause.objects.filter(thread_id=pause.thread_id, status__in=OPEN).order_by("id")
    state = list(siblings.values_list("status", "signatures_given", "digest"))
    token = hashlib.sha256(repr((trouble.token, state)).encode()).hexdigest()
    warning = ""
    if any(status in TROUBLED for status, _, _ in state):
        warning = "Its action may already have run. Check that first."
    elif any(signatures for _, signatures, _ in state):
        warning = "Someone has already signed it."
    return Ending(pause, token, remedy.consequence, warning)


def _status(pause: Pause) -> str:
    said = f"the pause is {pause.get_status_display().lower()}"
    return f"{said}, and its page says what can be done" if pause.status in OPEN else said
