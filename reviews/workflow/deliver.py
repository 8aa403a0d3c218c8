"""Delivering a thread's verdicts, one at a time, under the thread's lock."""

import time
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Case, F, When
from django.utils import timezone

from reviews.models import Delivery, Pause, Status
from reviews.models.pauses import TROUBLED
from reviews.runtime.checkpoints import Unreachable
from reviews.runtime.orders import Inspect, Order, Position, Report
from reviews.runtime.runners import NoRunner, Overseer, Runners
from reviews.workflow import agents, locks, watch
from reviews.workflow.locks import ThreadLocks
from reviews.workflow.outcomes import Close, Outcome, Wait, put_off, settle
from reviews.workflow.plans import Plan
from reviews.workflow.reports import Judge, crashes

HANDOVER = "UPDATE reviews_delivery SET handed_over_at = now() WHERE id = %s AND finished_at IS NULL"
HELD = "Held until an operator has dealt with this thread's failed or in-doubt pause."
WORKER_DIED = "The worker died, or lost its database, during the run."
# Longer than a worker goes on without its lock, so that after a restart it can take the lock back first.
RESTART_GRACE = timedelta(seconds=locks.OUTAGE_PATIENCE + 2)
CLOCK_SLACK = 0.05  # seconds: a wait this short is not worth a new job


@dataclass(slots=True)
class Courier:
    runners: Runners
    locks: ThreadLocks
    running: set[str] = field(default_factory=set)

    def deliver(self, thread_id: str) -> None:
        """Running twice is harmless: the second finds the thread locked, or its deliveries finished."""
        with self.locks.hold(thread_id) as held:
            if held:
                self.running.add(thread_id)
                try:
                    self._drain(thread_id)
                finally:
                    self.running.discard(thread_id)

    def _drain(self, thread_id: str) -> None:
        while not self.runners.draining and self.locks.is_held(thread_id):
            delivery = _next(thread_id)
            if delivery is None or not self._attempt(delivery):
                return

    def _attempt(self, delivery: Delivery) -> bool:
        """Whether the delivery is over, so that the thread's next one can go."""
        is_left_over = delivery.started_at is not None
        try:
            result = self._left_by_a_crash() if is_left_over else self._run(delivery)
            wait = self._conclude(delivery, result)
        except (Unreachable, NoRunner) as error:
            wait = Wait(str(error), 1)
        if wait:
            put_off(delivery, wait, unstart=not is_left_over)
        return wait is None

    def _left_by_a_crash(self) -> Report | Wait:
        with connection.cursor() as cursor:
            cursor.execute("SELECT now() - pg_postmaster_start_time()")
            just_restarted = cursor.fetchone()[0] < RESTART_GRACE
        return Wait("The database has just restarted.", 1) if just_restarted else Report("lost", WORKER_DIED)

    def _run(self, delivery: Delivery) -> Report | Outcome:
        thread_id = delivery.thread_id
        # Answering a sibling re-runs a failed node with its stored answer, and so repeats its action.
        if delivery.task == Delivery.Task.RESUME and _is_troubled(thread_id):
            return Wait(HELD, 30)
        connection.close()  # Back to the pool: starting a runner can take seconds.
        loaded = self.runners.current().loaded
        head = agents.checkpoints().head(thread_id)
        if head is None:
            return Close(Status.WITHDRAWN, watch.DELETED)
        if 0 < (ahead := (head.newest_id_at - timezone.now()).total_seconds()) < CLOCK_SLACK:
            time.sleep(ahead)
        move = Plan(delivery, head).first_move(loaded)
        if not isinstance(move, Order):
            return move
        delivery.started_at = timezone.now()
        delivery.save(update_fields=["started_at"])
        return self._send(delivery, move, alone=crashes(delivery) > 1)

    def _send(self, delivery: Delivery, order: Order, *, alone: bool = False) -> Report:
        def hand_over() -> bool:
            return self.locks.commit(delivery.thread_id, HANDOVER, [delivery.id])

        graph = settings.CONFIG.graphs[order.graph]
        overseer = Overseer(
            graph.timeout.total_seconds(), hand_over, lambda: self.locks.is_held(order.thread_id)
        )
        connection.close()
        return self.runners.run(order, overseer, alone=alone)

    def _conclude(self, delivery: Delivery, result: Report | Outcome) -> Wait | None:
        thread_id, report = delivery.thread_id, result if isinstance(result, Report) else None
        if report:
            delivery.refresh_from_db(fields=["handed_over_at"])
            if report.result in ("lost", "timed_out") and delivery.handed_over_at:
                report.position = self._position(delivery)
        if isinstance(result, Wait):
            result = Judge.bounded(delivery, result) if result.reason != HELD else result
        with locks.changing([thread_id]):
            head = agents.checkpoints().head(thread_id)
            outcome = Judge(delivery, head).outcome(result)
            if isinstance(outcome, Wait):
                return outcome
            settle(delivery, outcome, head, report.faults if report else {})
        return None

    def _position(self, delivery: Delivery) -> Position | None:
        head = agents.checkpoints().head(delivery.thread_id)
        if head is None or delivery.pause.graph not in settings.CONFIG.graphs:
            return None
        report = self._send(delivery, Plan(delivery, head).order(Inspect))
        if report.result == "lost":
            raise NoRunner(report.message)
        return report.position


def _next(thread_id: str) -> Delivery | None:
    """What a crash left comes first, then an operator's orders, then verdicts as they were given."""
    is_verdict = Case(When(task=Delivery.Task.RESUME, then=1), default=0)
    queued = Delivery.objects.filter(thread_id=thread_id, finished_at=None)
    ordered = queued.order_by(F("started_at").asc(nulls_last=True), is_verdict, "id")
    return ordered.select_related("pause", "verdict__content").defer("pause__search").first()


def _is_troubled(thread_id: str) -> bool:
    return Pause.objects.filter(thread_id=thread_id, status__in=TROUBLED).exists()
