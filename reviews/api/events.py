"""Reading, exporting and erasing the audit log."""

from itertools import islice
from typing import Annotated, Any, Literal

from django.http import HttpResponseBase
from ninja import Field, Query, Router
from pydantic import BaseModel

from reviews.api.base import Body, Request, Text, replies
from reviews.models import Event
from reviews.workflow.auditlog import erase, export, reading, records, rows, story

router = Router(tags=["Audit log"])

_LARGEST_PAGE = 16 * 2**20  # bytes of content, after which a page ends early


class WantedEvents(reading.Filters):
    order: Literal["newest", "oldest"] = "newest"
    cursor: str = Field("", pattern="^[0-9]{0,18}$", description="`next` of the page before, or a `seq`.")
    limit: Annotated[int, Field(ge=1, le=500)] = 100


class WantedExport(reading.Filters):
    format: export.Format = "jsonl"


class EventShown(BaseModel):
    """The same as one line of a JSON Lines export."""

    seq: int
    at: str
    actor: str
    kind: str
    thread_id: str
    graph: str
    pause_id: str
    action: str
    verdict: str
    notes: str
    changes: str
    facts: dict[str, Any]
    content_state: records.State
    content: Any = Field(description="The payload, the verdict's values or the error. Secrets are masked.")
    digest: str
    content_digest: str
    salt: str
    json_digest: str
    previous: str
    hash: str


class EventList(BaseModel):
    items: list[EventShown]
    next: str | None


class Erasure(Body):
    thread_id: Text


class Erased(BaseModel):
    thread_id: str
    contents: int = Field(description="How many payloads, verdicts' values and errors were erased.")


@router.get("/events", response=replies(EventList))
def list_events(request: Request, wanted: Query[WantedEvents]) -> dict[str, Any]:
    """To follow the log, ask for `order=oldest` with the last `seq` that you have as the `cursor`."""
    listing = reading.Listing(request.auth, wanted, wanted.order == "newest")
    found = listing.rows(int(wanted.cursor) if wanted.cursor else None, wanted.limit + 1)
    items: list[records.Record] = []
    size = 0
    for row in islice(found, wanted.limit + 1):
        if len(items) == wanted.limit or size > _LARGEST_PAGE:
            return {"items": items, "next": str(items[-1]["seq"])}
        items.append(records.record(row, request.auth))
        size += row.size or 0
    return {"items": items, "next": None}


_FILE = {"description": "Streamed.", "content": {kind: {} for kind in export.MEDIA_TYPES.values()}}


@router.get("/events/export", response=replies(None), openapi_extra={"responses": {200: _FILE}})
def export_events(request: Request, wanted: Query[WantedExport]) -> HttpResponseBase:
    """Every event that fits, oldest first, in a file that `pausedesk audit verify` can check."""
    return export.response(reading.Listing(request.auth, wanted, newest_first=False), wanted.format)


@router.post("/events/erase", response=replies(Erased, 403, 404, 409))
def erase_thread(request: Request, body: Erasure) -> Erased:
    """For admins. Erases a thread's payloads for good, unless it has an open pause. Its events stay."""
    return Erased(thread_id=body.thread_id, contents=erase.erase(request.auth, body.thread_id))


@router.get("/events/{int:seq}", response=replies(EventShown, 404))
def get_event(request: Request, seq: int) -> records.Record:
    (row,) = rows.fetch(Event.objects.filter(seq=story.find(request.auth, seq).seq))
    return records.record(row, request.auth)
