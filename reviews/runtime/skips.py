"""Stops a paused task that finishes without asking: its tools would run though nobody approved them."""

from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import ParentCommand

from reviews.runtime.guard import Guard, Stop
from reviews.runtime.orders import Waiting

SKIPPED = "The node no longer asks this question, so it was stopped before the graph could go on."


class SkipWatch(BaseCallbackHandler):
    raise_error = run_inline = True
    # Asked for every token of a model's reply, and of no use here.
    ignore_llm = ignore_chat_model = ignore_retriever = ignore_custom_event = True

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.holding: dict[str, list[Waiting]] = {}
        for waiting in guard.order.waiting:
            for holder in waiting.holders:
                self.holding.setdefault(holder, []).append(waiting)
        self.runs: dict[
            UUID | None, tuple[str, bool]
        ] = {}  # the task, and whether the run is the task itself
        self.entered: set[str] = set()  # namespaces that have been loaded; filled by the saver

    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **more: Any
    ) -> None:
        if (task_id := _task_id(more)) in self.holding:
            self.runs[run_id] = task_id, self.runs.get(parent_run_id, ("",))[0] != task_id

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **more: Any) -> None:
        task_id, is_task = self.runs.pop(run_id, ("", False))
        # A subgraph that returns without its gate must be stopped before the node that called it acts.
        if is_task or any(
            self._is_subgraph_of(task_id, waiting) for waiting in self.holding.get(task_id, ())
        ):
            self._require_answer(task_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        if isinstance(error, ParentCommand):
            self.on_chain_end(None, run_id=run_id)

    def on_tool_start(self, serialized: Any, input_str: str, **more: Any) -> None:
        waiting = self.guard.waiting.get(task_id := _task_id(more))
        if waiting and waiting.gates_tool:
            self._require_answer(task_id)

    def _is_subgraph_of(self, task_id: str, waiting: Waiting) -> bool:
        return waiting.namespace.endswith(task_id) and waiting.namespace in self.entered

    def _require_answer(self, task_id: str) -> None:
        guard, held = self.guard, self.holding[task_id]
        if stopped := [guard.stopped[w.task_id] for w in held if w.task_id in guard.stopped]:
            raise Stop(tuple(stopped))  # the node swallowed the guard's own
        if guard.handed_over and any(waiting.id == guard.target for waiting in held):
            return
        guard.faults.update(dict.fromkeys((waiting.id for waiting in held), SKIPPED))
        raise Stop(tuple(guard.originals[waiting.id] for waiting in held))


def _task_id(call: dict[str, Any]) -> str:
    return str((call.get("metadata") or {}).get("langgraph_checkpoint_ns", "")).rpartition(":")[2]
