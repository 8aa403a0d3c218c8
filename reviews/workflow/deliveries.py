"""The queue of deliveries. The table is the truth; a job only wakes a worker."""

from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from reviews.models import Delivery, Pause, Status, Verdict
from reviews.workflow import jobs
from reviews.workflow.pauses import Changes

LOOK_AGAIN = timedelta(seconds=1)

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


def queue(pause: Pause, task: Delivery.Task, verdict: Verdict | None, actor: str, changes: Changes) -> None:
    """Part of the caller's transaction."""
    changes.move(pause, Status.DELIVERING, retry_at=timezone.now() + LOOK_AGAIN)
    Delivery.objects.create(pause=pause, thread_id=pause.thread_id, verdict=verdict, task=task, actor=actor)
    jobs.defer("deliver", thread_id=pause.thread_id)


def is_ending(thread_id: str) -> bool:
    return Delivery.objects.filter(thread_id=thread_id, finished_at=None, task=Delivery.Task.END).exists()


def wake_overdue(running: list[str]) -> None:
    """Queue a job for each thread whose delivery was put off, or whose job died with its worker."""
    now = timezone.now()
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(OVERDUE, {"now": now, "next": now + LOOK_AGAIN, "running": running})
        for (thread_id,) in set(cursor.fetchall()):
            jobs.defer("deliver", thread_id=thread_id)
