"""Judging a run by the recorded handover and the checkpoint. A call that returned proves nothing."""

from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone

from reviews.models import Delivery, Status
from reviews.runtime.heads import Head
from reviews.runtime.orders import Report
from reviews.workflow import audit
from reviews.workflow.delivering.deliveries import Queued
from reviews.workflow.delivering.outcomes import Again, Close, Outcome, Reopen, Wait
from reviews.workflow.delivering.plans import ASKED_AGAIN, Plan, is_edited_but_not_run
from reviews.workflow.watching import watch

Task = Delivery.Task
MOST_CRASHES = 5
DRIFTED = (
    "When the node ran again to take the verdict, it proposed something else. It was stopped, and its action "
    "has not run. If it drafts anew every time, have it act on the payload that comes back (review(), or "
    "acts_on_payload = true); if only a timestamp or the like differs, name that field in may_differ."
)
DRIFTED_LATE = "The node took the verdict, and later proposed something else. Its action may have run."


@dataclass(frozen=True, slots=True)
class Judge:
    queued: Queued
    head: Head | None  # read after the run

    @property
    def delivery(self) -> Delivery:
        return self.queued.delivery

    @staticmethod
    def bounded(delivery: Delivery, wait: Wait) -> Wait | Close:
        """What has not come within the graph's timeout is for an operator."""
        graph = settings.CONFIG.graphs.get(delivery.pause.graph)
        if graph and not delivery.started_at and timezone.now() - delivery.queued_at > graph.timeout:
            return Close(Status.FAILED, f"The verdict could not be delivered in time. {wait.reason}")
        return wait

    @property
    def still_waiting(self) -> bool:
        return self.head is not None and watch.is_waiting(self.delivery.pause, self.head)

    def outcome(self, result: Report | Outcome) -> Outcome:
        if isinstance(result, Reopen) and not self.still_waiting:
            return self._withdrawn()
        if not isinstance(result, Report):
            return result
        if result.result == "done" and result.error and self.still_waiting:
            result.result = "raised"  # A sibling's interrupt reached the entrypoint first, and hid the error.
        if result.result == "rerouted":
            return Reopen(f"The edit was undone, and nothing ran. {result.message}")
        return (
            self._after_handover(result) if self.delivery.handed_over_at else self._without_handover(result)
        )

    def _after_handover(self, report: Report) -> Outcome:
        pause = self.delivery.pause
        if report.drifted or pause.key in report.faults:
            return Close(Status.IN_DOUBT, DRIFTED_LATE)
        if report.result == "raised":
            return _failed(report, "The node had taken the verdict, so its action may have run.")
        if report.result == "drained":
            return Again(Task.CONTINUE, "The worker was stopped, and the run halted between two steps.")
        if report.result == "done" and not self.still_waiting:
            return _delivered(report)
        if report.position and report.position.at_rest and self._has_moved_past():
            return _delivered(report)
        if report.position and report.position.between_steps and self._has_moved_past():
            return Again(Task.CONTINUE, f"{report.message} No step was in flight.")
        graph = settings.CONFIG.graphs.get(pause.graph)
        if graph and graph.idempotent and report.result == "lost" and self.queued.crashes < MOST_CRASHES:
            return Again(Task.CONTINUE, f"{report.message} The graph is declared idempotent.", crashed=True)
        steps = report.position.unsettled if report.position else ()
        steps = steps if steps and not self.still_waiting else (pause.node,)
        reason = f"{report.message} The verdict was handed over; {', '.join(steps)} may or may not have run."
        return Close(Status.IN_DOUBT, reason.strip(), {"steps": list(steps), "error": report.error})

    def _without_handover(self, report: Report) -> Outcome:
        delivery, task = self.delivery, Task(self.delivery.task)
        # An earlier attempt's handover still counts: this one can never say that nothing has run.
        in_doubt = task == Task.CONTINUE and watch.was_handed_over(delivery.pause)
        trouble = Status.IN_DOUBT if in_doubt else Status.FAILED
        if report.result in ("moved", "unsettled"):
            delivery.started_at = None
            return self.bounded(
                delivery, Wait(report.message or "The thread changed, and is being read again.")
            )
        if report.result == "drained" and not report.drifted:
            return Again(task, "The worker was stopped before the handover.")
        if report.result == "lost" and self.queued.crashes < MOST_CRASHES:
            return Again(task, f"{report.message} The verdict had not been handed over.", crashed=True)
        if report.result not in ("done", "drained"):
            return _failed(
                report, "" if in_doubt or task == Task.END else "The node never took the verdict.", trouble
            )
        if fault := report.faults.get(delivery.pause.key):
            return Close(trouble, fault)
        if report.drifted and self.still_waiting:
            return Close(Status.IN_DOUBT, DRIFTED_LATE) if in_doubt else Reopen(DRIFTED)
        return self._done(report, trouble)

    def _done(self, report: Report, trouble: Status) -> Outcome:
        delivery = self.delivery
        if delivery.task == Task.END:
            by = "The sweep" if delivery.actor == audit.SYSTEM else delivery.actor
            return Close(Status.ENDED, f"{by} ended the thread as rejected. No node ran.")
        if self.head and Plan(self.queued, self.head).ends_thread:
            return Close(
                Status.DELIVERED, "The thread was ended, and the step that was rejected did not run."
            )
        if delivery.task == Task.ASK_AGAIN:
            if self.still_waiting:
                return Reopen(ASKED_AGAIN)
            return Close(Status.WITHDRAWN, "An operator had the node start again from its first question.")
        if report.position and report.position.at_rest:
            return _delivered(report)
        return Close(trouble, "The run returned without asking for the verdict.")

    def _has_moved_past(self) -> bool:
        pause, head = self.delivery.pause, self.head
        if head is None or self.still_waiting or (pause.is_breakpoint and is_edited_but_not_run(head)):
            return False
        return watch.is_its_run(pause, head)

    def _withdrawn(self) -> Close:
        return Close(Status.WITHDRAWN, watch.why_gone(self.delivery.pause, self.head))


def _delivered(report: Report) -> Close:
    if report.handled:
        said = f"The node took the verdict and then raised {report.handled}. Its error handler carried on."
        return Close(Status.DELIVERED, f"{said} Its action may not have happened.")
    if not report.tolerated:
        return Close(Status.DELIVERED)
    reason = "The node's payload had changed, in a way that could not change what ran."
    return Close(Status.DELIVERED, reason, {"asked": report.tolerated[0]})


def _failed(report: Report, more: str, status: Status = Status.FAILED) -> Close:
    return Close(status, f"{report.message} {more}".strip(), {"error": report.error} if report.error else {})
