"""Delivering a thread's verdicts, one at a time, under the thread's lock."""

import time
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from reviews.models import Delivery, Status, rows
from reviews.runtime.checkpoints import Unreachable
from reviews.runtime.orders import Inspect, Order, Position, Report
from reviews.runtime.runners import NoRunner, Overseer, Runners
from reviews.workflow import agents, locks
from reviews.workflow.delivering import deliveries
from reviews.workflow.delivering.deliveries import Queued
from reviews.workflow.delivering.outcomes import Close, Outcome, Wait, put_off, settle
from reviews.workflow.delivering.plans import Plan
from reviews.workflow.delivering.reports import Judge
from reviews.workflow.locks import ThreadLocks
from reviews.workflow.watching import watch

HANDOVER = "UPDATE reviews_delivery SET handed_over_at = %s WHERE id = %s AND finished_at IS NULL"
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
        # The queue is looked at again after the lock is released, so that no new verdict's job is missed.
        while self._deliver_next(thread_id) and deliveries.has_more(thread_id):
            pass

    def _deliver_next(self, thread_id: str) -> bool:
        with self.locks.hold(thread_id) as held:
            queued = deliveries.next_for(thread_id) if held and not self.runners.draining else None
            if queued is None:
                return False
            self.running.add(thread_id)
            try:
                return self._attempt(queued)
            finally:
                self.running.discard(thread_id)

    def _attempt(self, queued: Queued) -> bool:
        """Whether the delivery is over, so that the thread's next one can go."""
        delivery = queued.delivery
        is_left_over = delivery.started_at is not None
        try:
            result = self._left_by_a_crash() if is_left_over else self._run(queued)
            wait = self._conclude(queued, result)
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

    def _run(self, queued: Queued) -> Report | Outcome:
        delivery, thread_id = queued.delivery, queued.delivery.thread_id
        # Answering a sibling re-runs a failed node with its stored answer, and so repeats its action.
        if delivery.task == Delivery.Task.RESUME and queued.is_troubled:
            return Wait(HELD, 30)
        if not self.runners.is_ready:
            connection.close()  # Back to the pool: starting a runner takes seconds.
        loaded = self.runners.current().loaded
        head = agents.checkpoints().head(thread_id)
        if head is None:
            return Close(Status.WITHDRAWN, watch.DELETED)
        if 0 < (ahead := (head.newest_id_at - timezone.now()).total_seconds()) < CLOCK_SLACK:
            time.sleep(ahead)
        move = Plan(queued, head).first_move(loaded)
        if not isinstance(move, Order):
            return move
        delivery.started_at = timezone.now()
        rows.update(delivery, ["started_at"])
        return self._send(delivery, move, alone=queued.crashes > 1)

    def _send(self, delivery: Delivery, order: Order, *, alone: bool = False) -> Report:
        def hand_over() -> bool:
            now = timezone.now()
            if committed := self.locks.commit(delivery.thread_id, HANDOVER, [now, delivery.id]):
                delivery.handed_over_at = now
            return committed

        graph = settings.CONFIG.graphs[order.graph]
        overseer = Overseer(
            graph.timeout.total_seconds(), hand_over, lambda: self.locks.is_held(order.thread_id)
        )
        connection.close()
        return self.runners.run(order, overseer, alone=alone)

    def _conclude(self, queued: Queued, result: Report | Outcome) -> Wait | None:
        delivery = queued.delivery
        thread_id, report = delivery.thread_id, result if isinstance(result, Report) else None
        if report and report.result in ("lost", "timed_out"):
            delivery.refresh_from_db(fields=["handed_over_at"])  # A commit can succeed and its reply be lost.
            report.position = self._position(queued) if delivery.handed_over_at else None
        if isinstance(result, Wait):
            result = Judge.bounded(delivery, result) if result.reason != HELD else result
        with locks.changing([thread_id]):
            head = agents.checkpoints().head(thread_id)
            outcome = Judge(queued, head).outcome(result)
            if isinstance(outcome, Wait):
                return outcome
            settle(delivery, outcome, head, report.faults if report else {})
        return None

    def _position(self, queued: Queued) -> Position | None:
        delivery = queued.delivery
        head = agents.checkpoints().head(delivery.thread_id)
        if head is None or delivery.pause.graph not in settings.CONFIG.graphs:
            return None
        report = self._send(delivery, Plan(queued, head).order(Inspect))
        if report.result == "lost":
            raise NoRunner(report.message)
        return report.position
