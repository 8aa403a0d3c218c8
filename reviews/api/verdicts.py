"""Sending a verdict."""

from typing import Annotated, Any, Self
from uuid import UUID

from ninja import Router
from ninja import Status as Reply
from pydantic import Field, model_validator

from reviews.api.base import Body, Request, replies
from reviews.api.shapes import InPart, PauseSummary
from reviews.models import Pause
from reviews.payloads.choices import ActionChoice, Choice, Kind
from reviews.payloads.diff import MISSING, same
from reviews.payloads.restoring import from_json
from reviews.payloads.values import Value
from reviews.workflow import access, locks
from reviews.workflow.decide import choice_of, decide, require_decidable, standing_verdict
from reviews.workflow.errors import BadVerdict
from reviews.workflow.terms import terms_of

router = Router(tags=["Pauses"])

Notes = Annotated[str | None, Field(max_length=100_000)]


class ActionGiven(Body):
    verdict: Kind
    notes: Notes = ""
    answer: str | None = None


class VerdictGiven(Body):
    digest: str = Field(description="The pause's digest when you reviewed it.")
    verdict: Kind | None = None
    notes: Notes = ""
    payload: Any = Field(None, description="With an edit: the whole edited value.")
    answer: Any = Field(None, description="Text, an option's value, or an object that fits `answer_schema`.")
    actions: list[ActionGiven] | None = Field(None, description="For a batch: one verdict for each action.")

    @model_validator(mode="after")
    def says_something(self) -> Self:
        if not self.verdict and not self.actions:
            raise BadVerdict("Send a verdict, or for a batch one for each action.", ("verdict",))
        return self


class VerdictRecorded(PauseSummary):
    verdict_id: UUID
    verdict: Kind
    in_part: InPart
    approvers: list[str]
    final: bool = Field(description="False while it waits for more signatures.")


@router.post("/pauses/{id}/verdict", response=replies(VerdictRecorded, 403, 404, 409, status=202))
def send_verdict(request: Request, id: UUID, body: VerdictGiven) -> Reply[VerdictRecorded]:
    """Records a verdict, or one signature of it. Recorded is not delivered: read the pause's `status`."""
    payload = MISSING
    if body.payload is not None:
        with locks.changing([access.pause(request.auth, id).thread_id]):
            pause = access.pause(request.auth, id)
            require_decidable(request.auth, pause, body.digest)
            shown = _shown(pause)
        payload = from_json(body.payload, shown)
        if body.verdict in ("approve", "reject") and not body.actions and same(payload, shown):
            payload = MISSING  # Echoing what was shown changes nothing, even if that was a proposed edit.
    answer = from_json(body.answer, None) if "answer" in body.model_fields_set else MISSING
    actions = tuple(ActionChoice(part.verdict, part.notes or "", part.answer) for part in body.actions or ())
    choice = Choice(body.verdict or "approve", body.notes or "", payload, answer, actions)
    recorded = decide(request.auth, id, body.digest, choice)
    reply = VerdictRecorded.of(
        recorded.pause,
        verdict_id=recorded.verdict.id,
        verdict=recorded.verdict.kind,
        in_part=recorded.verdict.in_part,
        approvers=recorded.signers,
        final=recorded.is_final,
    )
    return Reply(202, reply)


def _shown(pause: Pause) -> Value:
    """The payload that came with the pause's digest."""
    proposal = standing_verdict(pause) if pause.signatures_given else None
    return choice_of(proposal).payload if proposal else terms_of(pause).question.payload
