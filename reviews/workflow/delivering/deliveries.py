"""The queue of deliveries. The table is the truth; a job only wakes a worker."""

from dataclasses import dataclass
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from reviews.models import Content, Delivery, Pause, Status, Verdict, rows
from reviews.workflow import jobs
from reviews.workflow.pauses import Changes

LOOK_AGAIN = timedelta(seconds=1)
CRASHED = "crashed"

# These run for every verdict, so they are written out: the ORM takes longer to build one than it runs for.
# What a crash left comes first, then an operator's orders, then verdicts as they were given.
NEXT = """
SELECT d.*,
       ARRAY(SELECT email FROM reviews_signature WHERE verdict_id = d.verdict_id ORDER BY id) AS signers,
       ARRAY(SELECT outcome FROM reviews_delivery WHERE pause_id = d.pause_id AND id < d.id
             ORDER BY id DESC) AS earlier_outcomes,
       EXISTS (SELECT FROM reviews_pause
               WHERE thread_id = d.thread_id AND status IN ('failed', 'in_doubt')) AS is_troubled
FROM (SELECT * FROM reviews_delivery WHERE thread_id = %s AND finished_at IS NULL
      ORDER BY started_at NULLS LAST, task = 'resume', id LIMIT 1) d
"""
ANY_QUEUED = """
SELECT 1 FROM reviews_delivery WHERE thread_id = %s AND finished_at IS NULL AND task = ANY (%s) LIMIT 1
"""
FINISH = """
UPDATE reviews_delivery SET finished_at = %s, outcome = %s, detail_id = %s
WHERE id = %s AND finished_at IS NULL AND handed_over_at IS NOT DISTINCT FROM %s
"""

# Without Procrastinate's own locks, whose release wakes nobody and which a killed worker keeps.
OVERDUE = """
WITH overdue AS (
    SELECT id FROM reviews_pause p
    WHERE status = 'delivering' AND retry_at <= %(now)s AND thread_id <> ALL (%(running)s::text[])
      AND thread_id NOT IN (
          SELECT args ->> 'thread_id' FROM procrastinate_jobs WHERE status = 'todo' AND task_name = 'deliver'
      )
    LIMIT 500 FOR UPDATE SKIP LOCKED
)
UPDATE reviews_pause SET retry_at = %(next)s WHERE id IN (SELECT id FROM overdue) RETURNING thread_id
"""


@dataclass(frozen=True, slots=True)
class Queued:
    """The delivery that is next on a thread."""

    delivery: Delivery
    signers: tuple[str, ...]
    crashes: int  # how many attempts in a row have crashed before this one
    is_troubled: bool  # another pause of the thread has failed or is in doubt


def queue(pause: Pause, task: Delivery.Task, verdict: Verdict | None, actor: str, changes: Changes) -> None:
    """Part of the caller's transaction."""
    changes.move(pause, Status.DELIVERING, retry_at=timezone.now() + LOOK_AGAIN)
    rows.insert([Delivery(pause=pause, thread_id=pause.thread_id, verdict=verdict, task=task, actor=actor)])
    jobs.defer("deliver", thread_id=pause.thread_id)


def is_ending(thread_id: str) -> bool:
    return _has_queued(thread_id, [Delivery.Task.END])


def has_more(thread_id: str) -> bool:
    return _has_queued(thread_id, Delivery.Task.values)


def next_for(thread_id: str) -> Queued | None:
    for delivery in Delivery.objects.raw(NEXT, [thread_id]):
        delivery.pause = rows.get(Pause, delivery.pause_id)
        if delivery.verdict_id:
            delivery.verdict = verdict = rows.get(Verdict, delivery.verdict_id)
            verdict.content = rows.get(Content, verdict.content_id)
        more = vars(delivery)
        outcomes = [*more["earlier_outcomes"], ""]
        crashes = next(count for count, outcome in enumerate(outcomes) if outcome != CRASHED)
        return Queued(delivery, tuple(more["signers"]), crashes, more["is_troubled"])
    return None


def finish(delivery: Delivery, outcome: str, detail: Content | None) -> bool:
    """False if another worker has finished it, or has handed it over since `delivery` was read."""
    with connection.cursor() as cursor:
        cursor.execute(
            FINISH,
            [timezone.now(), outcome, detail.id if detail else None, delivery.id, delivery.handed_over_at],
        )
        return bool(cursor.rowcount)


def _has_queued(thread_id: str, tasks: list[str]) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(ANY_QUEUED, [thread_id, tasks])
        return cursor.fetchone() is not None


def wake_overdue(running: list[str]) -> None:
    """Queue a job for each thread whose delivery was put off, or whose job died with its worker."""
    now = timezone.now()
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(OVERDUE, {"now": now, "next": now + LOOK_AGAIN, "running": running})
        for (thread_id,) in set(cursor.fetchall()):
            jobs.defer("deliver", thread_id=thread_id)
