"""Claims, which keep two people from working on one pause. Each lapses by the clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from reviews.models import Pause, Status, User
from reviews.workflow import access, audit, locks
from reviews.workflow.decide import why_closed
from reviews.workflow.errors import Conflict, Forbidden, Refused

CLAIM_LASTS = timedelta(minutes=30)
ASSIGNMENT_LASTS = timedelta(hours=24)


def claim(user: User, pause_id: UUID, *, take_over: bool = False) -> Pause:
    """Claim a pause, or renew one's claim. Someone else's claim yields only to `take_over`."""
    with _pending(user, pause_id) as pause:
        access.require_decider(user, pause)
        holder, until = pause.claimant, timezone.now() + CLAIM_LASTS
        if holder == user:
            pause.claimed_until = max(until, pause.claimed_until or until)
            pause.save(update_fields=["claimed_until"])
            return pause
        if holder and not take_over:
            raise Conflict(f"{holder.email} has claimed this pause. Take it over to work on it.")
        _hand(pause, user, CLAIM_LASTS)
        audit.append([audit.event("claimed", user.email, pause, None, **_taken_from(holder))])
        return pause


def release(user: User, pause_id: UUID) -> Pause:
    with _pending(user, pause_id) as pause:
        if (holder := pause.claimant) is None:
            return pause
        if holder != user and not user.is_operator:
            raise Forbidden(f"The claim is {holder.email}’s. Only they or an operator can release it.")
        _hand(pause, None, None)
        audit.record("released", user.email, pause, holder=holder.email)
        return pause


def assign(user: User, pause_id: UUID, email: str) -> Pause:
    """Claim a pause for someone else, who may not be at their desk, so it lasts longer."""
    with _pending(user, pause_id) as pause:
        if not user.is_operator:
            access.require_decider(user, pause)
        # Looked for among the pause's reviewers alone, so that a refusal does not tell who has an account.
        assignee = next((one for one in access.deciders(pause) if one.email == email.strip().lower()), None)
        if assignee is None:
            raise Refused("That person does not review this graph, so it cannot be assigned to them.")
        facts = _taken_from(None if pause.claimant == assignee else pause.claimant)
        _hand(pause, assignee, ASSIGNMENT_LASTS)
        audit.append([audit.event("assigned", user.email, pause, None, to=assignee.email, **facts)])
        return pause


@contextmanager
def _pending(user: User, pause_id: UUID) -> Iterator[Pause]:
    with locks.changing([access.pause(user, pause_id).thread_id]):
        pause = access.pause(user, pause_id)
        if pause.status != Status.PENDING:
            raise Conflict(why_closed(pause))
        yield pause


def _hand(pause: Pause, holder: User | None, lasts: timedelta | None) -> None:
    pause.claimed_by, pause.claimed_until = holder, timezone.now() + lasts if lasts else None
    pause.save(update_fields=["claimed_by", "claimed_until"])


def _taken_from(holder: User | None) -> dict[str, audit.Fact]:
    return {"taken_from": holder.email} if holder else {}
