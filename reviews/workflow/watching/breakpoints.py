"""Finding the threads that wait at a static breakpoint, which takes their graph and so a runner."""

from collections import Counter
from dataclasses import dataclass, field

from django.conf import settings
from django.db import connection

from reviews.models import Graph
from reviews.runtime.heads import Head
from reviews.runtime.orders import Inspect, Report
from reviews.runtime.runners import Overseer, Runners
from reviews.workflow.delivering.plans import order_for
from reviews.workflow.watching import watch

INSPECT_TIMEOUT = 30


@dataclass(slots=True)
class Breakpoints:
    runners: Runners
    unreviewed: dict[str, str] = field(default_factory=dict)  # by thread: a graph without breakpoints = true

    def find(self, thread_ids: list[str], refreshed: watch.Refreshed) -> set[str]:
        """Finish a refresh of these threads. Returns those that must be looked at again."""
        recount = {self.unreviewed.pop(thread_id) for thread_id in thread_ids if thread_id in self.unreviewed}
        positions, busy = {}, set(refreshed.busy)
        for thread_id, found in refreshed.unstarted.items():
            head = refreshed.heads[thread_id]
            report = self._inspect(found.graph, head)
            if report.result == "lost":
                busy.add(thread_id)
            elif report.position and report.position.at_breakpoint:
                if settings.CONFIG.graphs[found.graph].breakpoints:
                    positions[head.idle_at] = report.position
                else:
                    self.unreviewed[thread_id] = found.graph
                    recount.add(found.graph)
        counts = Counter(self.unreviewed.values()) if recount else {}
        for graph in recount:
            Graph.objects.filter(name=graph).update(unreviewed_breakpoints=counts.get(graph, 0))
        return busy | watch.refresh(refreshed.unstarted, positions).busy if positions else busy

    def forget(self) -> None:
        self.unreviewed.clear()
        Graph.objects.update(unreviewed_breakpoints=0)

    def _inspect(self, graph: str, head: Head) -> Report:
        connection.close()
        return self.runners.run(order_for(Inspect, graph, head), Overseer(INSPECT_TIMEOUT))
