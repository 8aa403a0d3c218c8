"""Checking a delivery against the live checkpoint, and turning it into an order for a runner."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.utils import timezone

from reviews.models import Content, Delivery, Pause, Status, Verdict
from reviews.payloads import drift
from reviews.payloads.proposals import envelope_of
from reviews.runtime import orders
from reviews.runtime.heads import Asked, Head
from reviews.runtime.orders import Order, Place, Waiting
from reviews.runtime.shapes import Loaded, match
from reviews.workflow import contents
from reviews.workflow.delivering.deliveries import Queued
from reviews.workflow.delivering.outcomes import Close, Outcome, Reopen, Wait
from reviews.workflow.pauses import LOOSE_ANSWER
from reviews.workflow.terms import terms_of
from reviews.workflow.watching import watch

Task = Delivery.Task
ASKED_AGAIN = "An operator asked for this to be reviewed again."
CHANGED = "The agent changed its payload before the verdict reached it. Its action has not run."
# Reusing a run_id makes LangGraph ignore new input. The others are its own bookkeeping.
NOT_THE_USERS = ("source", "step", "run_id", "task_id", "thread_id")
NOT_THE_USERS_PREFIXES = ("checkpoint_", "langgraph_", "ls_", "lc_", "__")
# Each task around a @task stores its own copy of the question, and nothing tells that one is still to come.
COPIES_LAND = timedelta(seconds=1)
SIGNED = ("approver", "approvers", "verdict_id", watch.MARK)


@dataclass(frozen=True, slots=True)
class Plan:
    queued: Queued
    head: Head
    # A large verdict is slow to decode, and is needed twice.
    _read: Callable[[Content], Any] = field(default_factory=lambda: cache(contents.read))

    @property
    def delivery(self) -> Delivery:
        return self.queued.delivery

    @property
    def pause(self) -> Pause:
        return self.delivery.pause

    def first_move(self, loaded: dict[str, Loaded]) -> Order | Outcome:
        pause, head, task = self.pause, self.head, self.delivery.task
        waiting = watch.is_waiting(pause, head)
        if not waiting and not (self._may_follow_its_run() and watch.is_its_run(pause, head)):
            return Close(Status.WITHDRAWN, f"{watch.why_gone(pause, head)} Pausedesk ran nothing more.")
        if pause.graph not in settings.CONFIG.graphs:
            return Close(Status.FAILED, f"The graph {pause.graph} is no longer in pausedesk.toml.")
        found = match(head, settings.CONFIG.graphs, loaded)
        if waiting and task != Task.END and found.graph != pause.graph and not loaded[pause.graph].error:
            return Close(Status.FAILED, found.problem or f"The thread now fits the graph {found.graph}.")
        if (ahead := (head.newest_id_at - timezone.now()).total_seconds()) > 0:
            return Wait(
                "The agent's clock is ahead of this worker's, which waits to catch up.", min(ahead, 5)
            )
        if self.ends_thread:
            return self.order(orders.End)
        if task == Task.ASK_AGAIN:
            return self._ask_again(waiting)
        if pause.is_breakpoint:
            return self._pass(waiting)
        return self._resume(head.asked[pause.key]) if waiting else self.order(orders.Continue)

    @property
    def ends_thread(self) -> bool:
        """Any resume runs the node behind a static breakpoint, so a reject there ends the thread."""
        verdict = self.delivery.verdict
        rejects_breakpoint = self.pause.is_breakpoint and verdict is not None and verdict.kind == "reject"
        return self.delivery.task == Task.END or (rejects_breakpoint and self.delivery.task != Task.ASK_AGAIN)

    def order(self, kind: type[Order], **particulars: Any) -> Order:
        own = {"signed": self._signed(), "reviewed": self._reviewed(), "passed": self._passed()}
        return order_for(kind, self.pause.graph, self.head, **own | particulars)

    def _passed(self) -> str:
        """A subgraph that was cut off in its gated node looks as if it still waited before it."""
        pause, gate = self.pause, self.pause.key.removeprefix("breakpoint:")
        return (
            gate
            if pause.is_breakpoint and gate != pause.checkpoint_id and watch.was_handed_over(pause)
            else ""
        )

    def _may_follow_its_run(self) -> bool:
        return self.delivery.task != Task.RESUME or self.ends_thread

    def _resume(self, asked: Asked) -> Order | Outcome:
        verdict, by_order = self.delivery.verdict, self.delivery.task == Task.CONTINUE
        if asked.stuck:
            return (
                self.order(orders.Continue, interrupt_id=asked.id)
                if by_order
                else Close(Status.FAILED, watch.STUCK)
            )
        if verdict is None or asked.problem:
            return Reopen(asked.problem or ASKED_AGAIN)
        if self.head.has_loose_answer and not by_order:
            return Wait(LOOSE_ANSWER, 2)
        if not asked.under_node and timezone.now() < self.pause.listed_at + COPIES_LAND:
            return Wait("The agent may still be storing this pause.")
        value = self._read(verdict.content)["resume"]
        order = self.order(orders.Resume, interrupt_id=asked.id, value=value, by_operator=by_order)
        is_stale = not by_order and order.reviewed[asked.id].compare(asked.value) == "drifted"
        return Reopen(CHANGED) if is_stale else order

    def _pass(self, waiting: bool) -> Order | Outcome:
        verdict, gate = self.delivery.verdict, terms_of(self.pause).question.breakpoint
        if self._passed() or not (waiting or is_edited_but_not_run(self.head)):
            return self.order(orders.Continue)
        if verdict is None or gate is None:
            return Reopen(ASKED_AGAIN)
        values = self._read(verdict.content)
        changes = values["resume"] if waiting else {}
        return self.order(orders.Pass, state=values["choice"]["payload"], next=gate.next, changes=changes)

    def _ask_again(self, waiting: bool) -> Order | Outcome:
        if not waiting:
            return Close(Status.FAILED, "The node has finished with its answer, so it cannot be asked again.")
        asked = self.head.asked.get(self.pause.key)
        if asked is None or not (asked.task.answers or asked.answered_above or asked.problem):
            return Reopen(ASKED_AGAIN)
        place, *above = (
            Place(step.namespace, step.checkpoint_id, task.id)
            for step, task in ((asked.step, asked.task), *asked.answered_above)
        )
        rerun = not (asked.stuck and asked.is_first)
        return self.order(orders.Forget, interrupt_id=asked.id, rerun=rerun, place=place, above=tuple(above))

    def _signed(self) -> dict[str, str]:
        verdict = self.delivery.verdict if self.delivery.task != Task.END else None
        emails = self.queued.signers if verdict else ()
        signed = {watch.MARK: str(self.pause.id), "approver": emails[-1] if emails else self.delivery.actor}
        return signed | ({"approvers": ",".join(emails), "verdict_id": str(verdict.id)} if verdict else {})

    def _reviewed(self) -> dict[str, drift.Reviewed]:
        """What was reviewed for this verdict, and for each earlier answer that the run will replay."""
        found = {}
        if any(task.answers and not task.done for step in self.head.steps for task in step.tasks.values()):
            earlier = Verdict.objects.filter(
                pause__thread_id=self.head.thread_id,
                pause__checkpoint_id=self.head.checkpoint_id,
                id__in=Delivery.objects.filter(pause__thread_id=self.head.thread_id)
                .exclude(handed_over_at=None)
                .values("verdict_id"),
            )
            found = {v.pause.key: v for v in earlier.select_related("pause").order_by("decided_at")}
        if self.delivery.verdict:
            found[self.pause.key] = self.delivery.verdict
        return {key: self._reviewed_for(verdict) for key, verdict in found.items()}

    def _reviewed_for(self, verdict: Verdict) -> drift.Reviewed:
        """Worked out each time: a stored digest would let an erased or encrypted payload be guessed."""
        rejected = verdict.kind == "reject"
        try:
            values = self._read(verdict.content)
        except contents.Erased:
            return drift.Reviewed("", rejected=rejected)  # Nothing can be shown to be what was approved.
        payload = values["original"] if "original" in values else values["choice"]["payload"]
        may_differ = tuple(verdict.may_differ)
        return drift.Reviewed.of(payload, may_differ, returned=verdict.acts_on_payload, rejected=rejected)


def order_for(kind: type[Order], graph: str, head: Head, **particulars: Any) -> Order:
    return kind(
        graph=graph,
        thread_id=head.thread_id,
        checkpoint_id=head.checkpoint_id,
        restored=restored_config(head),
        waiting=tuple(_waiting(asked) for asked in head.asked.values()),
        resting=head.resting,
        entered=head.entered,
        **particulars,
    )


def restored_config(head: Head) -> dict[str, Any]:
    """LangGraph restores nothing of a run's config, but it copied the scalars into the metadata."""
    own = {k: v for k, v in head.metadata.items() if not (k in SIGNED and watch.MARK in head.metadata)}
    return {
        key: value
        for key, value in (head.origin | own).items()
        if isinstance(value, str | int | float) and key not in NOT_THE_USERS
        if not key.startswith(NOT_THE_USERS_PREFIXES)
    }


def is_edited_but_not_run(head: Head) -> bool:
    return head.metadata.get("source") == "update" and head.idle_at == head.checkpoint_id


def _waiting(asked: Asked) -> Waiting:
    return Waiting(
        id=asked.id,
        nodes=asked.nodes,
        namespaces=asked.namespaces,
        callers=asked.callers,
        holders=asked.holders,
        task_id=asked.task.id,
        is_node=asked.under_node,
        gates_tool=envelope_of(asked.value) == "per_call",
    )
