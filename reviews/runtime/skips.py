"""Leaves other paused tasks alone, and stops one that finishes without asking: its tools would run."""

from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import ParentCommand

from reviews.runtime.guard import Guard


class SkipWatch(BaseCallbackHandler):
    raise_error = run_inline = True
    # Asked for every token of a model's reply, and of no use here.
    ignore_llm = ignore_chat_model = ignore_retriever = ignore_custom_event = True

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.runs: dict[UUID | None, tuple[str, bool]] = {}  # the task, and whether the run is the task

    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **more: Any
    ) -> None:
        if (task_id := _task_id(more)) in self.guard.holding:
            self.guard.enter(task_id)
            self.runs[run_id] = task_id, self.runs.get(parent_run_id, ("",))[0] != task_id

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **more: Any) -> None:
        task_id, is_task = self.runs.pop(run_id, ("", False))
        if is_task:
            self.guard.require_answer(self.guard.holding[task_id])

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        if isinstance(error, ParentCommand):
            self.on_chain_end(None, run_id=run_id)

    def on_tool_start(self, serialized: Any, input_str: str, **more: Any) -> None:
        held = self.guard.holding.get(task_id := _task_id(more), ())
        self.guard.require_answer([w for w in held if w.gates_tool and w.task_id == task_id])


def _task_id(call: dict[str, Any]) -> str:
    return str((call.get("metadata") or {}).get("langgraph_checkpoint_ns", "")).rpartition(":")[2]
