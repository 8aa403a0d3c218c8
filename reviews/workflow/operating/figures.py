"""The figures behind the charts on /ops/. None reads more rows as history grows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.core.cache import cache
from django.db import connection
from django.utils import timezone

RECENT = 1000  # verdicts
COUNTED_LIVE = 2000  # pending pauses; a longer queue is counted once a minute
MOST_ACTIONS = 12

AGES = {
    "Under 1 h": timedelta(0),
    "1 to 4 h": timedelta(hours=1),
    "4 to 24 h": timedelta(hours=4),
    "1 to 3 d": timedelta(days=1),
    "3 to 7 d": timedelta(days=3),
    "Over 7 d": timedelta(days=7),
}
WAITS = {
    "Under 1 min": timedelta(0),
    "1 to 10 min": timedelta(minutes=1),
    "10 to 60 min": timedelta(minutes=10),
    "1 to 4 h": timedelta(hours=1),
    "4 to 24 h": timedelta(hours=4),
    "Over 1 d": timedelta(days=1),
}

QUEUE = """
SELECT width_bucket(paused_at, %s::timestamptz[]), count(*)
FROM (SELECT paused_at FROM reviews_pause WHERE status = 'pending' ORDER BY paused_at LIMIT %s) pending
GROUP BY 1
"""
# BETWEEN keeps the planner on the index of kinds, where = would let it walk back through the whole log.
# A pause that was asked again has a later `paused_at` than its first verdict, whose wait is then unknown.
VERDICTS = """
WITH recent AS MATERIALIZED (
    SELECT action, facts ->> 'verdict' AS verdict, facts ? 'in_part' AS in_part,
           (SELECT at - paused_at FROM reviews_pause WHERE id = pause_id AND paused_at <= at) AS wait
    FROM (
        SELECT action, facts, at, pause_id FROM reviews_event
        WHERE kind BETWEEN 'decided' AND 'decided' ORDER BY kind DESC, seq DESC LIMIT %(recent)s
    ) decided
)
SELECT action, width_bucket(wait, %(edges)s::interval[]) AS bucket, count(*),
       count(*) FILTER (WHERE verdict = 'edit'), count(*) FILTER (WHERE verdict = 'reject' OR in_part),
       percentile_disc(0.5) WITHIN GROUP (ORDER BY wait), grouping(action)
FROM recent GROUP BY GROUPING SETS ((action), (bucket), ()) ORDER BY 3 DESC, 1
"""


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    count: int
    length: int  # as a percentage of the longest


@dataclass(frozen=True, slots=True)
class Queue:
    bars: list[Bar]
    total: int
    counted_at: datetime | None  # None: just now


@dataclass(frozen=True, slots=True)
class Rates:
    action: str
    verdicts: int
    edited: int
    rejected: int
    median: timedelta | None


@dataclass(frozen=True, slots=True)
class Verdicts:
    bars: list[Bar]
    overall: Rates
    actions: list[Rates]  # the most often decided


def queue() -> Queue:
    counts = _ages(COUNTED_LIVE + 1)
    if sum(counts) <= COUNTED_LIVE:
        return Queue(_bars(list(AGES), counts), sum(counts), None)
    counts, at = cache.get_or_set("queue-ages", lambda: (_ages(None), timezone.now()), 60) or (counts, None)
    return Queue(_bars(list(AGES), counts), sum(counts), at)


def verdicts() -> Verdicts:
    with connection.cursor() as cursor:
        cursor.execute(VERDICTS, {"recent": RECENT, "edges": list(WAITS.values())})
        rows = cursor.fetchall()
    waits = {bucket: count for _, bucket, count, *_ in rows if bucket}
    actions = [Rates(action, *figures) for action, _, *figures, is_total in rows if not is_total]
    overall = next(Rates("", *figures) for _, bucket, *figures, is_total in rows if is_total and not bucket)
    bars = _bars(list(WAITS), [waits.get(bucket, 0) for bucket, _ in enumerate(WAITS, 1)])
    return Verdicts(bars, overall, actions[:MOST_ACTIONS])


def _ages(limit: int | None) -> list[int]:
    now = timezone.now()
    edges = [now - age for age in reversed(AGES.values()) if age]
    with connection.cursor() as cursor:
        cursor.execute(QUEUE, [edges, limit])
        counts = dict(cursor.fetchall())
    return [counts.get(bucket, 0) for bucket in reversed(range(len(AGES)))]


def _bars(labels: list[str], counts: list[int]) -> list[Bar]:
    longest = max(*counts, 1)
    return [
        Bar(label, count, max(1, 100 * count // longest) if count else 0)
        for label, count in zip(labels, counts, strict=True)
    ]
