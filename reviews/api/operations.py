"""An operator's calls: recovering a pause, and the sweep."""

from typing import Literal
from uuid import UUID

from ninja import Field, Router
from ninja import Status as Reply
from pydantic import BaseModel

from reviews.api.base import Body, Request, replies
from reviews.api.shapes import PauseSummary
from reviews.config.durations import parse_duration
from reviews.models import Delivery
from reviews.payloads.values import Invalid
from reviews.workflow import access
from reviews.workflow.operating import recover, sweep

router = Router(tags=["Operations"])

Task = Literal["continue", "ask_again", "end"]


class Remedy(BaseModel):
    task: Task
    button: str
    consequence: str = Field(description="What may run again.")


class Trouble(BaseModel):
    token: str = Field(description="Names this state of affairs. An order must quote it.")
    error: str
    steps: list[str] = Field(description="Those that were in flight.")
    remedies: list[Remedy]


class Order(Body):
    task: Task
    token: str


class Sweep(Body):
    older_than: str | None = Field(
        default=None, max_length=100, examples=["48h"], description="By default, each pause's `stale_after`."
    )
    end: bool = Field(
        default=False, strict=True, description="End the threads as rejected. If not, only list."
    )
    cursor: UUID | None = Field(default=None, description="`next` of the call before.")


class Finding(BaseModel):
    pause: PauseSummary
    fate: sweep.Fate
    reason: str


class Swept(BaseModel):
    items: list[Finding]
    next: UUID | None


@router.get("/pauses/{id}/recovery", response=replies(Trouble, 403, 404))
def get_recovery(request: Request, id: UUID) -> Trouble:
    """What went wrong, and what each remedy would do. For a pending pause, only `end` is on offer."""
    access.require_operator(request.auth)
    return Trouble.model_validate(recover.trouble(access.pause(request.auth, id)), from_attributes=True)


@router.post("/pauses/{id}/recovery", response=replies(PauseSummary, 403, 404, 409, status=202))
def order_recovery(request: Request, id: UUID, body: Order) -> Reply[PauseSummary]:
    """Orders one of the remedies. A worker carries it out."""
    return Reply(
        202, PauseSummary.of(recover.recover(request.auth, id, Delivery.Task(body.task), body.token))
    )


@router.post("/sweep", response=replies(Swept, 403))
def run_sweep(request: Request, body: Sweep | None = None) -> Swept:
    """Up to 500 stale pauses, oldest first. One that must not be ended is escalated."""
    access.require_operator(request.auth)
    body = body or Sweep()
    try:
        older_than = None if body.older_than is None else parse_duration(body.older_than)
    except ValueError as error:
        raise Invalid(f"{error}.", ("older_than",)) from None
    swept = sweep.sweep(request.auth.email, older_than, body.end, body.cursor)
    items = [Finding(pause=PauseSummary.of(f.pause), fate=f.fate, reason=f.reason) for f in swept.findings]
    return Swept(items=items, next=swept.next)
