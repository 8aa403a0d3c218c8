"""Lists of events: filters and keyset paging. A page costs the same whatever the history."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet, Subquery
from django.db.models.fields.json import KT
from django.db.models.lookups import Exact
from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from pydantic_core import PydanticCustomError

from reviews.models import Event, Pause, User
from reviews.payloads.choices import Kind
from reviews.workflow import access
from reviews.workflow.auditlog import rows, search
from reviews.workflow.errors import Refused
from reviews.workflow.queue import is_storable

PAGE_SIZE = 50
_PATIENCE = 0.3  # seconds that a page's search spends on indexing the newest events

_KNOWN = """
WITH RECURSIVE known AS (
    SELECT min({0}) AS name FROM reviews_event
    UNION ALL SELECT (SELECT min({0}) FROM reviews_event WHERE {0} > name) FROM known WHERE name IS NOT NULL
) SELECT name FROM known WHERE name IS NOT NULL
"""


def _moment(time_of_day: time) -> BeforeValidator:
    def read(given: Any) -> Any:
        if not isinstance(given, str) or not (text := given.strip()):
            return given or None
        try:
            is_day = len(text) <= len("2030-01-31")
            at = (
                datetime.combine(date.fromisoformat(text), time_of_day)
                if is_day
                else datetime.fromisoformat(text)
            )
            return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            raise PydanticCustomError("moment", "Write it as 2030-01-31 or 2030-01-31T09:30Z") from None

    return BeforeValidator(read)


class Filters(BaseModel):
    search: str = Field("", description="Whole words of a payload, a note, a thread id or an address.")
    thread_id: str = ""
    pause_id: UUID | None = None
    graph: str = ""
    action: str = Field("", description="It also finds the batches that hold it.")
    actor: str = Field("", description="An email address, or `system`.")
    kind: str = ""
    verdict: Kind | Literal[""] = Field("", description="Only `decided` events with this verdict.")
    since: Annotated[datetime | None, _moment(time.min)] = Field(None, description="A time, or a day in UTC.")
    until: Annotated[datetime | None, _moment(time.max)] = Field(None, description="Inclusive.")

    @property
    def is_set(self) -> bool:
        return any(getattr(self, name) for name in Filters.model_fields)


def filters_from(given: dict[str, Any]) -> Filters:
    try:
        return Filters.model_validate({name: text for name, text in given.items() if text})
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(f"{first['loc'][0]}: {first['msg']}.") from None


def thread_meant(user: User, typed: str) -> str:
    """An id that was pasted with spaces around it, unless some thread's id really has them."""
    if typed == typed.strip() or not is_storable(typed):
        return typed
    return typed if access.events(user).filter(thread_id=typed).exists() else typed.strip()


@dataclass(frozen=True, slots=True)
class Page:
    events: list[Event]
    next: int | None  # the cursor of the page after this one
    unsearched: int  # the newest events, which a search could not yet look at


@dataclass(frozen=True)
class Listing:
    """The events that one person may see and that fit the filters. None is the command line."""

    user: User | None
    filters: Filters
    newest_first: bool = True

    def page(self, cursor: int | None = None, size: int = PAGE_SIZE) -> Page:
        unsearched = search.catch_up(_PATIENCE) if self._query else 0
        found = list(self._after(cursor, size + 1))
        return Page(found[:size], found[size - 1].seq if len(found) > size else None, unsearched)

    def rows(self, cursor: int | None = None, size: int = rows.BATCH) -> Iterator[rows.Row]:
        """All from the cursor on, with their contents, fetched `size` at a time."""
        if self._query:
            search.catch_up(float("inf"))
        while batch := rows.fetch(self._after(cursor, size)):
            yield from batch
            cursor = batch[-1].seq

    def _after(self, cursor: int | None, size: int) -> QuerySet[Event]:
        events = self._matching.order_by("-seq" if self.newest_first else "seq")
        if cursor is not None:
            events = events.filter(**{"seq__lt" if self.newest_first else "seq__gt": cursor})
        if not self._query:
            return events[:size]
        if self._are_few:
            return search.among_few(events, self._query)[:size]
        first, last = self._span
        low, high = first or 0, head_seq() if last is None else last
        if cursor is not None:
            low, high = (low, min(high, cursor)) if self.newest_first else (max(low, cursor), high)
        start, stop = (high, low) if self.newest_first else (low, high)
        return events.filter(
            seq__in=search.find(events, self._query, start, stop, size) if low <= high else []
        )

    @cached_property
    def _are_few(self) -> bool:
        return not self._matching.values("seq")[search.FEW :].exists()

    @cached_property
    def _query(self) -> str:
        return search.query_of(self.filters.search)

    @cached_property
    def _span(self) -> tuple[int | None, int | None]:
        """The dates as places in the chain, which every index is ordered by."""
        since, until, by_time = self.filters.since, self.filters.until, Event.objects.order_by("at", "seq")
        seqs = by_time.values_list("seq", flat=True)
        first = seqs.filter(at__gte=since).first() if since else None
        if since and first is None:
            return 1, 0  # Nothing: the head may already be past an event that was written just now.
        return first, (seqs.filter(at__lte=until).last() or 0) if until else None

    @cached_property
    def _matching(self) -> QuerySet[Event]:
        filters, events = self.filters, access.events(self.user) if self.user else Event.objects.all()
        exact = {name: getattr(filters, name).strip() for name in ("graph", "action", "kind")}
        exact["actor"] = filters.actor.strip().lower()
        # A thread id is never trimmed. A search with no word in it can only be one.
        exact["thread_id"] = filters.thread_id or ("" if self._query else filters.search.strip())
        if not all(map(is_storable, exact.values())):
            return events.none()
        if action := exact.pop("action"):  # A batch's event names all of its actions.
            events = events.filter(action__in=[a for a in known("action") if f", {action}, " in f", {a}, "])
        events = events.filter(**{name: text for name, text in exact.items() if text})
        if filters.pause_id:
            thread = Pause.objects.filter(id=filters.pause_id).values("thread_id")[:1]
            events = events.filter(pause_id=filters.pause_id, thread_id=Subquery(thread))
        if filters.verdict:
            events = events.filter(Exact(KT("facts__verdict"), filters.verdict), kind="decided")
        bounds = zip(("seq__gte", "seq__lte"), self._span, strict=True)
        return events.filter(**{name: seq for name, seq in bounds if seq is not None})


def head() -> Event | None:
    return Event.objects.only("hash", "at").order_by("seq").last()


def head_seq() -> int:
    """Events commit in the order of their numbers, so none can appear behind this one later."""
    return last.seq if (last := head()) else 0


def known(column: Literal["kind", "action"]) -> list[str]:
    """The values that have occurred, by one step in the index for each."""
    with connection.cursor() as cursor:
        cursor.execute(_KNOWN.format(column))
        return [name for (name,) in cursor.fetchall()]
