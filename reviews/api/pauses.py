"""Listing, reading and claiming pauses."""

from typing import Annotated, Literal
from uuid import UUID

from django.utils import timezone
from ninja import Field, Query, Router, Schema
from pydantic import BaseModel

from reviews.api import shapes
from reviews.api.base import Body, Request, Text, replies
from reviews.api.shapes import PauseDetail, PauseSummary
from reviews.models import Status
from reviews.runtime.checkpoints import Unreachable
from reviews.workflow import access, claims, health, locks, queue
from reviews.workflow.errors import Unavailable
from reviews.workflow.watching import watch

router = Router(tags=["Pauses"])


class Wanted(Schema):
    thread_id: Text | None = Field(None, description="Reads this thread's live checkpoint first.")
    status: Status | Literal["decided", "any", ""] = Field(
        "", description="By default `pending`, or `any` with a `thread_id`. `decided` is all but pending."
    )
    graph: Text = ""
    action: Text = ""
    search: Text = Field("", description="Words of the thread id, the action or the payload.")
    mine: bool = False
    unclaimed: bool = False
    stale: bool = False
    cursor: Text = Field("", description="`next` of the page before.")
    limit: Annotated[int, Field(ge=1, le=500)] = 100

    def filters(self) -> queue.Filters:
        status = self.status or (queue.ANY if self.thread_id else Status.PENDING)
        plain = self.model_dump(exclude={"status", "thread_id", "cursor", "limit"})
        return queue.Filters(status=status, thread_id=self.thread_id or None, **plain)


class PauseList(BaseModel):
    items: list[PauseSummary]
    next: str | None
    warning: str | None = Field(description="Why the list may be out of date or incomplete.")


class Claim(Body):
    take_over: bool = Field(False, description="Take the claim from whoever holds it.")


class Assignment(Body):
    email: Text


@router.get("/pauses", response=replies(PauseList))
def list_pauses(request: Request, wanted: Query[Wanted]) -> PauseList:
    """Oldest first. In an outage a list carries a `warning`, and an empty one is a 503."""
    if wanted.thread_id:
        is_blind = bool(warning := _refresh(wanted.thread_id))
    else:
        warning, is_blind = _watchers_word()
    page = queue.page(request.auth, wanted.filters(), wanted.cursor, wanted.limit)
    if is_blind and not page.pauses and not wanted.cursor:
        raise Unavailable(f"Pausedesk cannot tell whether anything is waiting. {warning}")
    return PauseList(items=list(map(PauseSummary.of, page.pauses)), next=page.next, warning=warning or None)


@router.get("/pauses/{id}", response=replies(PauseDetail, 404), exclude_unset=True)
def get_pause(request: Request, id: UUID) -> PauseDetail:
    """Reads the live checkpoint, so the payload and its digest are those of this moment."""
    thread_id = access.pause(request.auth, id).thread_id
    outage = _refresh(thread_id)
    # Under the thread's row lock, so that the digest and the proposed edit are of one moment.
    with locks.changing([thread_id]):
        return shapes.detail(request.auth, access.pause(request.auth, id), outage)


@router.post("/pauses/{id}/claim", response=replies(PauseSummary, 403, 404, 409))
def claim_pause(request: Request, id: UUID, body: Claim | None = None) -> PauseSummary:
    """Claims a pause for 30 minutes, or renews your claim."""
    return PauseSummary.of(claims.claim(request.auth, id, take_over=bool(body and body.take_over)))


@router.delete("/pauses/{id}/claim", response=replies(PauseSummary, 403, 404, 409))
def release_claim(request: Request, id: UUID) -> PauseSummary:
    """An operator can release anyone's."""
    return PauseSummary.of(claims.release(request.auth, id))


@router.post("/pauses/{id}/assign", response=replies(PauseSummary, 403, 404, 409))
def assign_pause(request: Request, id: UUID, body: Assignment) -> PauseSummary:
    """Claims a pause for someone else, for 24 hours."""
    return PauseSummary.of(claims.assign(request.auth, id, body.email))


def _refresh(thread_id: str) -> str:
    """Why the stored copy has to do, if it has."""
    try:
        watch.refresh([thread_id])
    except Unreachable as error:
        return str(error)
    return ""


def _watchers_word() -> tuple[str, bool]:
    """A warning, and whether new pauses are going unseen. A worker that is only starting is no outage."""
    found = health.health()
    if not found.problem:
        return f"{found.importing:,} threads are still being read." if found.importing else "", False
    if found.read_at is None:
        return found.problem, bool(found.workers)
    return found.problem, timezone.now() - found.read_at > health.SILENCE
