"""A pause as the API shows it."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from django.conf import settings
from pydantic import BaseModel, Field

from reviews.models import Pause, Status, User
from reviews.payloads.choices import Choice, Kind
from reviews.payloads.diff import MISSING, same
from reviews.payloads.values import to_json
from reviews.workflow import access, contents
from reviews.workflow.decide import choice_of, signers, standing_verdict
from reviews.workflow.links import thread_path
from reviews.workflow.terms import Terms, terms_of

InPart = Annotated[bool, Field(description="True if some actions of a batch run and others do not.")]


class PauseSummary(BaseModel):
    id: UUID
    thread_id: str
    graph: str = Field(description="Empty where no configured graph fits the thread.")
    node: str
    action: str
    preview: str
    status: Status
    reason: str = Field(description="A sentence on the status.")
    digest: str = Field(description="What a verdict must quote.")
    revision: int
    format: str
    verdicts: list[Kind] = Field(description="Those on offer. Empty unless the pause is pending.")
    problem: str = Field(description="Why some or all verdicts are not on offer.")
    signatures_needed: int
    signatures_given: int
    claimed_by: str | None
    claimed_until: datetime | None
    requested_by: str
    paused_at: datetime
    changed_at: datetime
    stale_at: datetime
    expires_at: datetime | None
    url: str = Field(description="The review page.")

    @classmethod
    def of(cls, pause: Pause, **more: Any) -> Self:
        claimant = pause.claimant
        worked_out: dict[str, Any] = {
            "verdicts": pause.offers if pause.status == Status.PENDING else [],
            "claimed_by": claimant.email if claimant else None,
            "claimed_until": pause.claimed_until if claimant else None,
            "url": settings.ENV.base_url + thread_path(pause.thread_id, pause.id),
        }
        copied = {name: getattr(pause, name) for name in PauseSummary.model_fields.keys() - worked_out.keys()}
        return cls(**copied, **worked_out, **more)


class ActionShown(BaseModel):
    name: str | None
    path: list[Any] = Field(description="Where its arguments are in the payload.")
    verdicts: list[Kind]


class ActionVerdict(BaseModel):
    verdict: Kind
    notes: str
    answer: Any


class VerdictShown(BaseModel):
    id: UUID
    verdict: Kind
    in_part: InPart
    approvers: list[str]
    decided_at: datetime | None = Field(description="Null while it waits for more signatures.")
    notes: str = ""
    answer: Any = None
    actions: list[ActionVerdict] = []


class OptionShown(BaseModel):
    label: str
    value: Any


class PauseDetail(PauseSummary):
    payload: Any = Field(None, description="What will run if you approve, an earlier signer's edit included.")
    original: Any = Field(None, description="What the agent proposed. Present only where it was edited.")
    erased: bool = Field(description="Whether an admin has erased the payload.")
    actions: list[ActionShown] = []
    answer_kind: Literal["text", "choice", "form"] | None = None
    options: list[OptionShown] = []
    answer_schema: Any = None
    breakpoint: dict[str, list[str]] | None = Field(None, description="The `next` nodes and `editable` keys.")
    verdict: VerdictShown | None = Field(description="The verdict that stands on this revision.")
    may_decide: bool
    live: bool = Field(description="False if the checkpointer was out of reach and this is the stored copy.")
    warning: str | None


def detail(user: User, pause: Pause, outage: str) -> PauseDetail:
    verdict, choice = standing_verdict(pause), None
    try:
        choice = choice_of(verdict) if verdict else None
        asked = _asked(pause, terms_of(pause), choice)
    except contents.Erased:
        asked = {"erased": True, "payload": None}
    given = verdict and VerdictShown.model_validate(
        {"id": verdict.id, "verdict": verdict.kind, "approvers": signers(verdict)}
        | {"in_part": verdict.in_part, "decided_at": verdict.decided_at}
        | (to_json(choice.to_value() | {"payload": None}) if choice else {})
    )
    may_decide = access.may_decide(user, pause)
    return PauseDetail.of(
        pause, **asked, verdict=given, may_decide=may_decide, live=not outage, warning=outage or None
    )


def _asked(pause: Pause, terms: Terms, choice: Choice | None) -> dict[str, Any]:
    question, format = terms.question, terms.format
    payload = choice.payload if choice and choice.payload is not MISSING else question.payload
    is_offered = pause.status == Status.PENDING and not pause.problem
    asked = {
        "erased": False,
        "payload": to_json(payload),
        "actions": [
            ActionShown(
                name=action.name,
                path=to_json(action.path),
                verdicts=list(format.offers_for(index)) if format and is_offered else [],
            )
            for index, action in enumerate(terms.actions)
        ],
        "answer_kind": format.answer_kind if format else None,
        "options": [OptionShown(label=o.label, value=to_json(o.value)) for o in format.options]
        if format
        else [],
        "answer_schema": to_json(format.schema) if format else None,
        "breakpoint": to_json(asdict(question.breakpoint)) if question.breakpoint else None,
    }
    return asked if same(payload, question.payload) else asked | {"original": to_json(question.payload)}
