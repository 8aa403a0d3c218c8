"""One verdict on several pauses. Each is decided on its own, against its own digest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from reviews.models import Pause, User
from reviews.payloads.choices import Choice
from reviews.workflow import access
from reviews.workflow.decide import Recorded, decide, require_decidable
from reviews.workflow.errors import Refused
from reviews.workflow.pauses import binding
from reviews.workflow.terms import Terms, terms_of

MOST_PAUSES = 50

BulkKind = Literal["approve", "reject"]


@dataclass(frozen=True, slots=True)
class Result:
    pause: Pause | None
    recorded: Recorded | None
    refusal: str = ""


def decide_all(user: User, digests: Mapping[UUID, str], kind: BulkKind, notes: str = "") -> list[Result]:
    if len(digests) > MOST_PAUSES:
        raise Refused(f"Up to {MOST_PAUSES} pauses can be decided together. Nothing was recorded.")
    return [_decide_one(user, pause_id, digest, kind, notes) for pause_id, digest in digests.items()]


def why_not(pause: Pause, terms: Terms, kind: BulkKind) -> str:
    """Why this pause cannot take that verdict along with others; or ""."""
    if kind not in pause.offers:
        return (
            pause.problem
            or f"It cannot be {'approved' if kind == 'approve' else 'rejected'}: it takes an answer."
        )
    if kind == "approve" and not terms.bulk_approve:
        return "It must be approved on its own page, because bulk_approve is not set for its action."
    if kind == "approve" and pause.digest != binding(pause):
        return "An earlier signer changed it, so it must be approved on its own page."
    return ""


def _decide_one(user: User, pause_id: UUID, digest: str, kind: BulkKind, notes: str) -> Result:
    pause = None
    try:
        pause = access.pause(user, pause_id)
        require_decidable(user, pause, digest)
        if reason := why_not(pause, terms_of(pause), kind):
            raise Refused(reason)
        return Result(pause, decide(user, pause_id, digest, Choice(kind, notes)))
    except Refused as refusal:
        return Result(pause, None, str(refusal))
