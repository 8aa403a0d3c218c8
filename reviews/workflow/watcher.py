"""The watcher: finds the threads that changed, and refreshes them. One worker at a time is it."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from django.conf import settings
from django.db import connection
from django.utils import timezone

from reviews.models import Graph, Heartbeat, Pause
from reviews.models.pauses import OPEN
from reviews.runtime.checkpoints import Sighting, Unreachable
from reviews.runtime.orders import Inspect
from reviews.runtime.runners import Overseer, Runners
from reviews.runtime.shapes import Loaded
from reviews.workflow import agents, watch
from reviews.workflow.plans import restored_config

BATCH_THREADS, BATCH_BYTES = 500, 16 * 2**20
DATABASE_SHARE = 0.09  # of one core
SHORTEST_REST = 0.25  # seconds
INSPECT_TIMEOUT = 30


@dataclass(slots=True)
class Watcher:
    runners: Runners
    stopping: Callable[[], bool] = lambda: False
    marks: dict[str, int | None] = field(default_factory=dict)  # None: to be refreshed, whatever its rows say
    loaded: dict[str, Loaded] | None = None
    unreviewed: dict[str, str] = field(default_factory=dict)  # threads at a breakpoint, and their graphs

    def look(self) -> float:
        """One pass. Returns how many seconds to rest, so that scanning costs a set share of the database."""
        try:
            cost = self._pass()
        except Unreachable as error:
            _report(error=str(error))
            return 1
        _report(ok_at=timezone.now(), error="", backlog=0)
        return max(SHORTEST_REST, cost / DATABASE_SHARE - cost)

    def _pass(self) -> float:
        if (loaded := agents.loaded_graphs()) != self.loaded:
            # Which graph a pause belongs to, and so how it is answered, may have changed.
            open_threads = Pause.objects.filter(status__in=OPEN).values_list("thread_id", flat=True)
            self.marks, self.loaded = dict.fromkeys(open_threads), loaded
            Graph.objects.update(unreviewed_breakpoints=0)
        gates = {channel for graph in loaded.values() if graph.shape for channel in graph.shape.gate_channels}
        started = time.monotonic()
        gone, changed = set(self.marks), []
        for sighting in agents.checkpoints().scan(gates):
            gone.discard(sighting.thread_id)
            if self.marks.get(sighting.thread_id) != sighting.mark:
                changed.append(sighting)
        cost = time.monotonic() - started
        changed.sort(key=lambda sighting: sighting.thread_id in self.marks)  # new pauses first
        self._refresh_all(changed)
        self._refresh_all([Sighting(thread_id, None, 0) for thread_id in gone])
        return cost

    def _refresh_all(self, sightings: list[Sighting]) -> None:
        left = len(sightings)
        for batch in _batches(sightings):
            if self.stopping():
                return
            if left > BATCH_THREADS:
                _report(backlog=left, error="")
            busy = self._refresh([sighting.thread_id for sighting in batch])
            for thread_id, mark, _ in batch:
                self.marks[thread_id] = None if thread_id in busy else mark
                if mark is None and thread_id not in busy:
                    del self.marks[thread_id]
            left -= len(batch)

    def _refresh(self, thread_ids: list[str]) -> set[str]:
        refreshed = watch.refresh(thread_ids)
        counted = {self.unreviewed.pop(thread_id) for thread_id in thread_ids if thread_id in self.unreviewed}
        positions = {}
        for thread_id, found in refreshed.unstarted.items():
            head = refreshed.heads[thread_id]
            order = Inspect(
                graph=found.graph,
                thread_id=thread_id,
                checkpoint_id=head.checkpoint_id,
                restored=restored_config(head),
            )
            connection.close()
            report = self.runners.run(order, Overseer(INSPECT_TIMEOUT))
            if report.result == "lost":
                refreshed.busy.add(thread_id)
            elif report.position and report.position.at_breakpoint:
                if settings.CONFIG.graphs[found.graph].breakpoints:
                    positions[head.checkpoint_id] = report.position
                else:
                    self.unreviewed[thread_id] = found.graph
                    counted.add(found.graph)
        for graph in counted:
            count = sum(name == graph for name in self.unreviewed.values())
            Graph.objects.filter(name=graph).update(unreviewed_breakpoints=count)
        if positions:
            refreshed.busy |= watch.refresh(refreshed.unstarted, positions).busy
        return refreshed.busy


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


def _report(**news: object) -> None:
    beat = Heartbeat(name=Heartbeat.WATCHER, **news)
    Heartbeat.objects.bulk_create(
        [beat], update_conflicts=True, unique_fields=["name"], update_fields=["seen_at", *news]
    )
