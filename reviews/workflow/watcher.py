"""The watcher: finds the threads that changed, and refreshes them. One worker at a time is it."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from django.db import OperationalError
from django.utils import timezone

from reviews.models import Heartbeat, Pause
from reviews.models.pauses import OPEN
from reviews.runtime import trigger
from reviews.runtime.checkpoints import Sighting, Unreachable
from reviews.runtime.runners import NoRunner, Runners
from reviews.runtime.shapes import Loaded
from reviews.workflow import agents, watch
from reviews.workflow.breakpoints import Breakpoints

logger = logging.getLogger(__name__)

BATCH_THREADS, BATCH_BYTES = 500, 16 * 2**20
# The share of one database core that scans take, and the fewest seconds between two.
PACE, PACE_WITH_TRIGGER = (0.09, 0.25), (0.005, 30.0)
REST, REST_WITH_TRIGGER = 0.25, 0.03
REPORT_EVERY = 1.0


@dataclass
class Watcher:
    runners: Runners
    stopping: Callable[[], bool] = lambda: False
    marks: dict[str, int | None] = field(default_factory=dict)  # None: to be refreshed, whatever its rows say
    loaded: dict[str, Loaded] | None = None
    broken: set[str] = field(default_factory=set)
    has_trigger: bool = False
    scanned_at: float = float("-inf")
    scan_cost: float = 0
    reported_at: float = 0

    def __post_init__(self) -> None:
        self.breakpoints = Breakpoints(self.runners)

    def step(self) -> float:
        """Do what is due, and return how many seconds to rest."""
        try:
            self._follow_trigger()
            if self.has_trigger and time.monotonic() > self.reported_at + REPORT_EVERY:
                self._notice_graphs()
                self._look_at([thread_id for thread_id, mark in self.marks.items() if mark is None])
                self._report_read()
        except Unreachable as error:
            self._report(error=str(error))
            return 1
        if self._until_scan() <= 0:
            self.look()
        rest = REST_WITH_TRIGGER if self.has_trigger else REST
        return min(self._until_scan(), rest) if self._until_scan() > 0 else rest

    def look(self) -> None:
        """Scan every thread, and refresh those that changed."""
        try:
            self._notice_graphs()
            self.scanned_at = time.monotonic()
            sightings = agents.checkpoints().scan(self._gate_channels())
            self.scan_cost = time.monotonic() - self.scanned_at
            changed = self._changed(sightings, self.marks)
            left = len(changed)
            for batch in _batches(changed):
                if self.stopping():
                    return
                if left > BATCH_THREADS:
                    self._report(backlog=left, error="")
                    self._follow_trigger()
                self._refresh(batch)
                left -= len(batch)
        except Unreachable as error:
            self.scanned_at = float("-inf")
            self._report(error=str(error))
        else:
            self._report_read()

    def _until_scan(self) -> float:
        share, shortest = PACE_WITH_TRIGGER if self.has_trigger else PACE
        return self.scanned_at + max(shortest, self.scan_cost / share) - time.monotonic()

    def _follow_trigger(self) -> None:
        with agents.checkpoints().connection() as connection:
            changes = trigger.take_changes(connection)
        if self.has_trigger != (changes is not None) or len(changes or ()) >= trigger.SLOTS:
            self.has_trigger, self.scanned_at = changes is not None, float("-inf")  # Some went unnoted.
        if self.loaded is not None:
            self._look_at(list(set(changes or ())))

    def _look_at(self, thread_ids: list[str]) -> None:
        if thread_ids:
            known = [thread_id for thread_id in thread_ids if thread_id in self.marks]
            try:
                sightings = agents.checkpoints().scan(self._gate_channels(), thread_ids)
                for batch in _batches(self._changed(sightings, known)):
                    self._refresh(batch)
            except BaseException:
                self.scanned_at = float("-inf")  # The trigger will not name them again.
                raise

    def _changed(self, sightings: Iterable[Sighting], known: Iterable[str]) -> list[Sighting]:
        """New pauses first, and last the threads among `known` that no longer look paused."""
        gone, changed = set(known), []
        for sighting in sightings:
            gone.discard(sighting.thread_id)
            if self.marks.get(sighting.thread_id) != sighting.mark:
                changed.append(sighting)
        changed.sort(key=lambda sighting: sighting.thread_id in self.marks)
        return changed + [Sighting(thread_id, None, 0) for thread_id in gone]

    def _refresh(self, batch: list[Sighting]) -> None:
        thread_ids = [sighting.thread_id for sighting in batch]
        self.broken.difference_update(thread_ids)
        try:
            busy = self.breakpoints.find(thread_ids, watch.refresh(thread_ids, positions={}))
        except (Unreachable, OperationalError, NoRunner):
            raise
        except Exception:
            if len(batch) > 1:  # One thread that cannot be listed must not hide the others.
                self._refresh(batch[: len(batch) // 2])
                self._refresh(batch[len(batch) // 2 :])
                return
            logger.exception("A thread's pauses could not be listed.")
            self.broken.update(thread_ids)
            busy = set()
        for thread_id, mark, _ in batch:
            self.marks[thread_id] = None if thread_id in busy else mark
            if mark is None and thread_id not in busy:
                del self.marks[thread_id]

    def _notice_graphs(self) -> None:
        """Which graph a pause belongs to, and so how it is answered, changes with the graphs."""
        if (loaded := agents.loaded_graphs()) != self.loaded:
            open_threads = Pause.objects.filter(status__in=OPEN).values_list("thread_id", flat=True)
            self.marks, self.loaded = dict.fromkeys(open_threads), loaded
            self.scanned_at = float("-inf")
            self.breakpoints.forget()

    def _gate_channels(self) -> set[str]:
        shapes = filter(None, (graph.shape for graph in (self.loaded or {}).values()))
        return {channel for shape in shapes for channel in shape.gate_channels}

    def _report_read(self) -> None:
        error = (
            f"The pauses of {len(self.broken)} thread(s) could not be listed. The worker's log has the cause."
        )
        self._report(ok_at=timezone.now(), error=error if self.broken else "", backlog=0)

    def _report(self, **news: object) -> None:
        self.reported_at = time.monotonic()
        beat = Heartbeat(name=Heartbeat.WATCHER, **news)
        fields = ["seen_at", *news]
        Heartbeat.objects.bulk_create(
            [beat], update_conflicts=True, unique_fields=["name"], update_fields=fields
        )


def _batches(sightings: Iterable[Sighting]) -> Iterator[list[Sighting]]:
    batch: list[Sighting] = []
    size = 0
    for sighting in sightings:
        batch.append(sighting)
        size += sighting.size
        if len(batch) == BATCH_THREADS or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
