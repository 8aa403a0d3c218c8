"""Figures for Prometheus. All are read from the database, so every site gives the same."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Min, Q
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from reviews.models import Delivery, Event, Graph, Outlet, Pause, Status
from reviews.models.pauses import OPEN
from reviews.workflow.auditlog.reading import head_seq
from reviews.workflow.health import health

RECENT = timedelta(minutes=5)


class _Collector:
    def collect(self) -> Iterator[Metric]:
        yield from _pauses()
        yield from _machinery()
        yield from _events()


def exposition() -> bytes:
    return generate_latest(_Collector())


def _gauge(name: str, meaning: str, *labels: str, value: float | None = None) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"pausedesk_{name}", meaning, value, labels or None)


def _pauses() -> Iterator[Metric]:
    now, open_pauses = timezone.now(), Pause.objects.filter(status__in=OPEN).values_list("graph", "status")
    rows = open_pauses.annotate(
        count=Count("*"), stale=Count("status", filter=Q(stale_at__lte=now)), oldest=Min("paused_at")
    )
    found = {(graph, status): rest for graph, status, *rest in rows}
    pauses = _gauge("pauses", "Open pauses.", "graph", "status")
    stale = _gauge("stale_pauses", "Pending pauses that are past stale_after.", "graph")
    oldest = _gauge("oldest_pending_seconds", "How long the oldest pending pause has waited.", "graph")
    # Zeros are given too, so that an alert can tell none from no answer.
    for graph in sorted({*settings.CONFIG.graphs, *(graph for graph, _ in found)}):
        for status in OPEN:
            pauses.add_metric([graph, status.value], found.get((graph, status), [0])[0])
        _, overdue, since = found.get((graph, Status.PENDING), (0, 0, now))
        stale.add_metric([graph], overdue)
        oldest.add_metric([graph], (now - since).total_seconds())
    yield from (pauses, stale, oldest)


def _machinery() -> Iterator[Metric]:
    now, found = timezone.now(), health()
    queued = Delivery.objects.filter(finished_at=None).aggregate(first=Min("queued_at"))["first"] or now
    read_at = found.read_at.timestamp() if found.read_at else 0
    failing = Outlet.objects.filter(failures__gt=0)
    yield _gauge("healthy", "1 unless the pages show an outage.", value=not found.problem)
    yield _gauge("workers", "Workers that are alive.", value=len(found.workers))
    yield _gauge("last_read_timestamp_seconds", "When the checkpointer was last read.", value=read_at)
    yield _gauge("threads_to_import", "Threads that the watcher has still to read.", value=found.importing)
    waited = (now - queued).total_seconds()
    yield _gauge("oldest_delivery_seconds", "The age of the oldest unfinished delivery.", value=waited)
    yield _gauge("failing_outlets", "Mailboxes and webhooks whose last send failed.", value=failing.count())
    loaded = _gauge("graph_loaded", "1 if a runner has loaded the graph.", "graph")
    good = set(Graph.objects.filter(error="").values_list("name", flat=True))
    for name in settings.CONFIG.graphs:
        loaded.add_metric([name], name in good)
    yield loaded


def _events() -> Iterator[Metric]:
    yield CounterMetricFamily("pausedesk_events", "Events in the audit log.", head_seq())
    recent = _gauge("recent_events", "Events of the last five minutes.", "kind")
    kinds = Event.objects.filter(at__gt=timezone.now() - RECENT).values_list("kind")
    for kind, count in kinds.annotate(count=Count("*")).order_by("kind"):
        recent.add_metric([kind], count)
    yield recent
