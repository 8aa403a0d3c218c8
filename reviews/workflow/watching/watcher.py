"""The watcher: finds the threads that changed, and refreshes them. One worker at a time is it."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise

from django.db import OperationalError, connection
from django.utils import timezone

from reviews.models import Heartbeat, Pause, Status
from reviews.models.pauses import OPEN
from reviews.runtime.checkpoints import Sighting, Unreachable
from reviews.runtime.runners import NoRunner, Runners
from reviews.runtime.shapes import Loaded
from reviews.workflow import agents
from reviews.workflow.watching import watch
from reviews.workflow.watching.breakpoints import Breakpoints
from reviews.workflow.watching.feed import Feed

logger = logging.getLogger(__name__)

BATCH_THREADS, BATCH_BYTES = 500, 16 * 2**20
MOST_AT_ONCE = 25_000  # threads taken on from one scan, which bounds the memory of a large import
REPORT_EVERY = 1.0


@dataclass
class Watcher:
    runners: Runners
    stopping: Callable[[], bool] = lambda: False
    marks: dict[str, int | None] = field(default_factory=dict)  # None: to be refreshed, whatever its rows say
    loaded: dict[str, Loaded] | None = None
    busy: set[str] = field(default_factory=set)  # to be looked at again, even if their rows do not change
    broken: set[str] = field(default_factory=set)
    feed: Feed = field(default_factory=Feed)
    reported_at: float = 0

    def __post_init__(self) -> None:
        self.breakpoints = Breakpoints(self.runners)

    def step(self) -> float:
        """Do what is due, and return how many seconds to rest."""
        try:
            self._follow_feed()
            if self.feed.scan_due_in <= 0:
                self.look()
            elif time.monotonic() > self.reported_at + REPORT_EVERY:
                self._look_at(list(self.busy))
                self._notice_graphs()
                self._report_read()
        except Unreachable as error:
            self.feed.scans.hurry()
            self._report(error=str(error))
            return 1
        return self.feed.rest

    def look(self) -> None:
        """Scan every thread, and refresh those that changed."""
        self._notice_graphs()
        while self._scan() and not self.stopping():
            pass
        if not self.stopping():
            self._report_read()

    def _scan(self) -> bool:
        """Whether more threads changed than were taken on."""
        with self.feed.scans.timing():
            # A page or a delivery may have listed a pause that is gone before any scan has seen it.
            for thread_id in _threads_with(Status.PENDING, Status.FAILED):
                self.marks.setdefault(thread_id)
            sightings = agents.checkpoints().scan(self._gate_channels())
        changed, left = self._changed(sightings, self.marks, MOST_AT_ONCE)
        del sightings
        # One batch computes while the next waits for the database.
        with ThreadPoolExecutor(2) as pool:
            begun = ((batch, pool.submit(_refresh_aside, batch)) for batch in _batches(changed))
            for (batch, refreshing), _ in pairwise(chain(begun, [([], None)])):
                if self.stopping():
                    break
                if left > BATCH_THREADS:
                    self._report(backlog=left, error="")
                    self._follow_feed()
                self._refresh(batch, refreshing)
                left -= len(batch)
        return left > 0 and len(self.busy) < MOST_AT_ONCE

    def _follow_feed(self) -> None:
        written = self.feed.take(gated=bool(self._gate_channels()))
        if self.loaded is not None:
            self._look_at(written)

    def _look_at(self, thread_ids: list[str]) -> None:
        if thread_ids:
            known = [thread_id for thread_id in thread_ids if thread_id in self.marks]
            sightings = agents.checkpoints().scan(self._gate_channels(), thread_ids)
            for batch in _batches(self._changed(sightings, known, len(thread_ids))[0]):
                self._refresh(batch)

    def _changed(
        self, sightings: Iterable[Sighting], known: Iterable[str], most: int
    ) -> tuple[list[Sighting], int]:
        """The first few, and their whole count: new pauses first, and last those of `known` that are gone."""
        gone, count = set(known), 0
        new: list[Sighting] = []
        old: list[Sighting] = []
        for sighting in sightings:
            gone.discard(sighting.thread_id)
            if self.marks.get(sighting.thread_id) != sighting.mark:
                count += 1
                if len(kind := old if sighting.thread_id in self.marks else new) < most:
                    kind.append(sighting)
        changed = chain(new, old, (Sighting(thread_id, None, 0) for thread_id in gone))
        return list(islice(changed, most)), count + len(gone)

    def _refresh(self, batch: list[Sighting], begun: Future[watch.Refreshed] | None = None) -> None:
        thread_ids = [sighting.thread_id for sighting in batch]
        self.broken.difference_update(thread_ids)
        try:
            refreshed = begun.result() if begun else watch.refresh(thread_ids, positions={})
            busy = self.breakpoints.find(thread_ids, refreshed)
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
        self.busy = self.busy.difference(thread_ids) | busy
        for thread_id, mark, _ in batch:
            self.marks[thread_id] = None if thread_id in busy else mark
            if mark is None and thread_id not in busy:
                del self.marks[thread_id]

    def _notice_graphs(self) -> None:
        """Which graph a pause belongs to, and so how it is answered, changes with the graphs."""
        if (loaded := agents.loaded_graphs()) != self.loaded:
            self.marks, self.loaded = dict.fromkeys(_threads_with(*OPEN)), loaded
            self.feed.scans.hurry()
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
        Heartbeat.report(Heartbeat.WATCHER, **news)


def _refresh_aside(batch: list[Sighting]) -> watch.Refreshed:
    try:
        return watch.refresh([sighting.thread_id for sighting in batch], positions={})
    finally:
        connection.close()


def _threads_with(*statuses: Status) -> Iterator[str]:
    return Pause.objects.filter(status__in=statuses).values_list("thread_id", flat=True).iterator()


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
