"""Events with their contents, a batch at a time, in memory that does not grow with the log."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from django.db.models import BinaryField, Case, F, QuerySet, When
from django.db.models.functions import Length
from django.db.models.lookups import LessThanOrEqual

from reviews.models import Content, Event
from reviews.workflow import contents
from reviews.workflow.errors import Unavailable

BATCH = 1000
_INLINE = 8192  # bytes; a larger content is fetched by itself, when its turn comes

Row: TypeAlias = Any
"""A named tuple with an event's columns. Building models would take most of an export's time."""


class Damaged(Exception):
    """A content that is not what its event recorded. The message ends a sentence about the content."""


def fetch(events: QuerySet[Event]) -> list[Row]:
    size = Length("content__data")
    inline = Case(When(LessThanOrEqual(size, _INLINE), then=F("content__data")), output_field=BinaryField())
    columns = [field.attname for field in Event._meta.fields]
    joined = events.annotate(cipher=F("content__cipher"), size=size, data=inline)
    return list(joined.values_list(*columns, "cipher", "size", "data", named=True))


def everything() -> Iterator[Row]:
    """Follows the log to its end, so that a content erased meanwhile is followed by its erasure."""
    events = rest = Event.objects.order_by("seq")
    while batch := fetch(rest[:BATCH]):
        yield from batch
        rest = events.filter(seq__gt=batch[-1].seq)


def stored(row: Row) -> contents.Salted | None:
    """The content, checked against the event's digest. None if it is erased or there is none."""
    if row.cipher is None:
        if row.content_digest:
            raise Damaged("is missing")
        return None
    data = row.data
    if data is None and row.size is not None:
        data = Content.objects.values_list("data", flat=True).get(id=row.content_id)
    if data is None:
        return None
    try:
        salted = contents.Salted(contents.decrypted(row.cipher, data))
    except Unavailable:
        raise Damaged("was altered, or PAUSEDESK_SERIALIZER lacks the key to it") from None
    if salted.digest != row.content_digest:
        raise Damaged("was altered")
    return salted
