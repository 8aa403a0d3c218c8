"""Carrying out one order on one thread."""

from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.constants import END
from langgraph.errors import GraphDrained, UnknownInterruptError
from langgraph.types import Command, Interrupt, StateSnapshot

from reviews.payloads.values import Value
from reviews.runtime import breakpoints
from reviews.runtime.describe import missing_node
from reviews.runtime.gates import Gate, Survey, survey
from reviews.runtime.guard import Guard
from reviews.runtime.orders import Continue, End, Forget, Order, Pass, Place, Report, Resume
from reviews.runtime.reader import Reader
from reviews.runtime.skips import SkipWatch
from reviews.runtime.steps import INTERRUPT, RESUME
from reviews.runtime.threads import Thread

MOST_ENDS = 100


class Run:
    def __init__(self, thread: Thread, order: Order, hand_over: Callable[[], None]) -> None:
        self.thread, self.order, self.hand_over = thread, order, hand_over
        target = order.interrupt_id if isinstance(order, Resume | Continue) else ""
        self.guard = Guard(order, target, hand_over, partial(_as_read, Reader(thread.saver.serde)))

    def carry_out(self) -> Report:
        state = self.thread.state()
        if state.config["configurable"].get("checkpoint_id") != self.order.checkpoint_id:
            return Report("moved")
        if isinstance(self.order, End):
            return self._end()
        found = survey(self.thread, state, self.order)
        if not isinstance(self.order, Pass):  # Any resume would pass a breakpoint in another branch.
            self.guard.parked = {gate.checkpoint_id for gate in found.gates if gate.within}
        match self.order:
            case Resume():
                return self._resume(self.order, state, found)
            case Continue():
                return self._continue(self.order, state, found)
            case Forget():
                return self._forget(self.order, state)
            case Pass():
                return self._pass(self.order, found.gates or [Gate(self.thread, state)])
        return Report("done", position=breakpoints.position(state, found, self.order))

    def _resume(self, order: Resume, state: StateSnapshot, found: Survey) -> Report:
        if misfit := self._misfit(state):
            return misfit
        if (unsettled := found.unsettled) and not order.by_operator:
            names = ", ".join(sorted({task.name for task in unsettled}))
            if errors := [str(task.error) for task in unsettled if task.error]:
                return Report("misfit", f"{names}, in the same step, raised and would run again.", errors[0])
            return Report("unsettled", f"Waiting for {names}, in the same step, to finish.")
        # Always by id, and one id at a time: a bare value would answer later questions too.
        return self._invoke(Command(resume={order.interrupt_id: order.value}))

    def _continue(self, order: Continue, state: StateSnapshot, found: Survey) -> Report:
        position = breakpoints.position(state, found, order)
        if not order.interrupt_id:
            if position.at_rest:  # invoking now would go through a breakpoint
                return Report("done", position=position)
            self.hand_over()
        return self._misfit(state) or self._invoke(None)

    def _forget(self, order: Forget, state: StateSnapshot) -> Report:
        if misfit := self._misfit(state):
            return misfit
        # A fork would also forget them, but would run finished siblings and whole subgraphs again.
        for place in order.above:
            self._blank(place, RESUME)
        # Where an enclosing task will ask first, this question is no longer the one that waits.
        self._blank(order.place, RESUME, *([INTERRUPT] if order.above else []))
        return self._invoke(None) if order.rerun else Report("done")

    def _blank(self, place: Place, *channels: str) -> None:
        where = {"checkpoint_ns": place.namespace, "checkpoint_id": place.checkpoint_id}
        config: RunnableConfig = {"configurable": {"thread_id": self.order.thread_id, **where}}
        self.thread.saver.put_writes(config, [(channel, []) for channel in channels], place.task_id)

    def _pass(self, order: Pass, gates: list[Gate]) -> Report:
        if tuple(name for gate in gates for name in gate.state.next) != order.next:
            return Report("misfit", f"The graph no longer goes to {', '.join(order.next)} from here.")
        self.hand_over()
        if objection := breakpoints.edit(self.thread, gates, order):
            return Report("rerouted", objection)
        return self._invoke(None)

    def _end(self) -> Report:
        # A task that had finished makes its successors ready, so once may not be enough.
        for _ in range(MOST_ENDS):
            self.thread.update(None, END)
            if not self.thread.state().tasks:
                return Report("done")
        return Report("misfit", "The thread still has work to do after every attempt to end it.")

    def _misfit(self, state: StateSnapshot) -> Report | None:
        """LangGraph takes a resume for a node that is gone without a word, or runs on past its gate."""
        tasks = {task.id for task in state.tasks}
        for waiting in filter(lambda waiting: waiting.is_node, self.order.waiting):
            if gone := missing_node(self.thread.graph, waiting.nodes):
                return Report("misfit", f"The graph no longer has the node {gone}. Was it renamed?")
            if tasks.isdisjoint((*waiting.holders, *waiting.callers)):
                return Report("misfit", f"The graph no longer leads to {waiting.nodes[0]} as it did.")
        return None

    def _invoke(self, command: Command[str] | None) -> Report:
        try:
            self.thread.run(command, SkipWatch(self.guard))
        except UnknownInterruptError:
            if not self.guard.handed_over:
                return Report("moved")
            raise
        except GraphDrained:
            return Report("drained")
        # An interrupt in the same step hides a drain.
        drained = self.thread.leash.control.drain_requested and self.thread.state().tasks
        return Report("drained" if drained else "done")


def _as_read(reader: Reader, payload: Any) -> Value:
    """What the watcher would read, were this payload stored."""
    return reader.loads_typed(reader.dumps_typed([Interrupt(payload)]))[0]["value"]
