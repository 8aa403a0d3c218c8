"""Finding events by their words. The index trails the log, so that writing an event never waits for it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import BooleanField, Exists, OuterRef, QuerySet
from django.db.models.expressions import RawSQL

from reviews.models import Event, EventWords
from reviews.payloads.search import query_words, words
from reviews.workflow import contents
from reviews.workflow.auditlog import rows

INDEX_LOCK = (0x70617573, 3)
# GIN returns every match, in no order. Each event also carries the number of its block as a word,
# so a search takes one block at a time and stops once it has a page, however common the word.
BLOCK = 8192
FEW = 2000
# A reviewer could read a traceback word by word. The others repeat the payload, or hold ids and times.
_UNSEARCHED = ("error", "schema", "resume")

_HEADS = """
SELECT (SELECT coalesce(max(seq), 0) FROM reviews_eventwords),
       (SELECT coalesce(max(seq), 0) FROM reviews_event)
"""
_STORE = """
INSERT INTO reviews_eventwords (seq, words)
SELECT seq, array_to_tsvector(string_to_array(words, ' '))
FROM unnest(%s::bigint[], %s::text[]) AS new (seq, words)
ON CONFLICT (seq) DO UPDATE SET words = excluded.words
"""
_IN_BLOCK = """
reviews_event.seq = ANY (ARRAY(
    SELECT seq FROM reviews_eventwords WHERE words @@ (%s || ' & #' || block)::tsquery
))
"""


def on_timer(may_go_on: Callable[[], bool]) -> None:
    """At most a second in each round, so that a backlog does not slow deliveries."""
    if may_go_on():
        catch_up(1)


def catch_up(seconds: float) -> int:
    """Index new events for about this long, and return how many are left."""
    stop_at = time.monotonic() + seconds
    indexed, head = _heads()
    while indexed < head:
        with indexing():
            store(rows.fetch(Event.objects.filter(seq__gt=_heads()[0]).order_by("seq")[: rows.BATCH]))
        indexed = _heads()[0]
        if time.monotonic() > stop_at:
            break
    return max(head - indexed, 0)


@contextmanager
def indexing() -> Iterator[None]:
    """An erasure takes this lock too, so words that were read before it cannot be stored after it."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", INDEX_LOCK)
        yield


def store(batch: Sequence[rows.Row]) -> None:
    with_values = not contents.is_encrypted()
    found = [" ".join([f"#{row.seq // BLOCK}", *_words(row, with_values)]) for row in batch]
    with connection.cursor() as cursor:
        cursor.execute(_STORE, [[row.seq for row in batch], found])
        # A search would read through the index's unsorted list once for each block.
        cursor.execute("SELECT gin_clean_pending_list('event_words')")


def query_of(text: str) -> str:
    """Every word must occur, whole. Empty if the text holds none."""
    return " & ".join(query_words(text))


def among_few(events: QuerySet[Event], query: str) -> QuerySet[Event]:
    """Where another filter leaves only a few events, each is simply looked at."""
    matches = RawSQL("words @@ %s::tsquery", [query], BooleanField())
    return events.filter(Exists(EventWords.objects.filter(matches, seq=OuterRef("seq"))))


def find(events: QuerySet[Event], query: str, start: int, stop: int, size: int) -> list[int]:
    """The first matches among the ordered `events`, on the way from `start` to `stop`."""
    in_block = events.filter(RawSQL(_IN_BLOCK, [query], BooleanField())).values("seq")[:size]
    try:
        sql, parameters = in_block.query.sql_with_params()
    except EmptyResultSet:
        return []
    blocks = (start // BLOCK, stop // BLOCK, 1 if start <= stop else -1)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL jit = off")  # The planner takes this for a costly query, worth compiling.
        cursor.execute(
            f"SELECT seq FROM generate_series(%s, %s, %s) AS block, LATERAL ({sql}) AS found LIMIT %s",
            [*blocks, *parameters, size],
        )
        return [seq for (seq,) in cursor.fetchall()]


def _heads() -> tuple[int, int]:
    with connection.cursor() as cursor:
        cursor.execute(_HEADS)
        indexed, head = cursor.fetchone()
    return indexed, head


def _words(row: rows.Row, with_values: bool) -> list[str]:
    value = None
    with suppress(rows.Damaged):  # `audit verify` reports it.
        if with_values and (salted := rows.stored(row)):
            value = salted.value
    if isinstance(value, dict):
        value = [part for name, part in value.items() if name not in _UNSEARCHED]
    # Ids would swell the index with words that nobody types.
    facts = [fact for name, fact in row.facts.items() if not name.endswith("_id")]
    return words(row.actor, row.kind, row.thread_id, row.graph, row.action, facts, value)
