"""Whether what the pages show can be trusted: an outage is not an empty inbox."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from reviews.models import Heartbeat

SILENCE = timedelta(seconds=10)


@dataclass(frozen=True, slots=True)
class Health:
    workers: tuple[Heartbeat, ...]  # those that are alive
    read_at: datetime | None  # when the watcher last read the checkpointer
    importing: int  # threads that it has still to read
    problem: str  # a sentence for a banner


def health() -> Health:
    beats = {beat.name: beat for beat in Heartbeat.objects.order_by("name")}
    watcher = beats.pop(Heartbeat.WATCHER, Heartbeat())
    workers = tuple(beat for beat in beats.values() if timezone.now() - beat.seen_at < SILENCE)
    if workers:
        problem = watcher.error or next((worker.error for worker in workers if worker.error), "")
    else:
        problem = "No worker is running. New pauses will not appear, and verdicts will wait to be delivered."
    return Health(workers, watcher.ok_at, watcher.backlog, problem)
