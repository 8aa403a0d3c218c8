"""The drift guard: `interrupt()` returns an answer only to the question that was reviewed.

A node restarts from its top on resume, so it may ask something else and take the verdict all the same.
LangGraph has no hook there, so `install` wraps the function in place.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import langgraph.types
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt
from pydantic import TypeAdapter

from reviews.payloads.values import Value
from reviews.runtime.orders import Order
from reviews.runtime.steps import RESUME, interrupt_id

KEY = "__pausedesk_guard"  # LangGraph passes a key that starts with "__" to subgraphs and never stores it
SEND = "__pregel_send"
REPLAY_DRIFTED = "An earlier question of this node is no longer the one that was answered."

Writes = Sequence[tuple[str, Any]]


class Refused(BaseException):
    """The worker did not commit the handover. Not an Exception, so that no node retries or swallows it."""


class Stop(GraphInterrupt):
    """Pauses the task again. LangChain logs what a callback raises, so this shows no payload."""

    def __repr__(self) -> str:
        return "Stop()"


class Guard:
    """Watches one run. `target` is the one interrupt whose answer may be handed over."""

    def __init__(
        self, order: Order, target: str, hand_over: Callable[[], None], plain: Callable[[Any], Value]
    ) -> None:
        self.order, self.target, self._hand_over, self._plain = order, target, hand_over, plain
        self.waiting = {waiting.task_id: waiting for waiting in order.waiting}
        self.originals: dict[str, Interrupt] = {}  # filled by the saver as it loads checkpoints
        self.answers: dict[str, list[Any]] = {}  # likewise, by task id
        self.stopped: dict[str, Interrupt] = {}  # by task id
        self.handed_over = self.drifted = False
        self.tolerated: list[Value] = []
        self.faults: dict[str, str] = {}
        self._turns: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def interrupt(self, original: Callable[..., Any], value: Any, schema: Any) -> Any:
        config = var_child_runnable_config.get()
        assert config is not None
        conf = config["configurable"]
        namespace, send = conf["checkpoint_ns"], conf[SEND]
        task_id = namespace.rpartition(":")[2]

        def checked_send(writes: Writes) -> None:
            """`interrupt()` takes an answer by sending the list of answers so far."""
            answers = writes[0][1]
            asked = Interrupt(value, interrupt_id(namespace, len(answers) - 1), response_schema=schema)
            if keep := self._objection(task_id, asked, answers):
                send([(RESUME, keep[0])])
                self.stopped[task_id] = keep[1]
                raise Stop((keep[1],))
            send(writes)

        # Tools in one node ask from several threads. Once one is stopped, all must raise the same.
        with self._turns[task_id]:
            if task_id in self.stopped:
                raise Stop((self.stopped[task_id],))
            token = var_child_runnable_config.set({**config, "configurable": {**conf, SEND: checked_send}})
            try:
                return original(value, response_schema=schema)
            finally:
                var_child_runnable_config.reset(token)

    def _objection(
        self, task_id: str, asked: Interrupt, answers: list[Any]
    ) -> tuple[list[Any], Interrupt] | None:
        """None if the last answer may be taken. Otherwise the answers to keep, and what to ask instead."""
        waiting = self.waiting.get(task_id)
        if waiting and asked.id == waiting.id != self.target:
            # Its stored answer has raised once already. Only an operator's word replays it.
            return self.answers.get(task_id, []), self.originals[waiting.id]
        reviewed = self.order.reviewed.get(asked.id)
        value = self._plain(asked.value) if reviewed else None
        likeness = reviewed.compare(value) if reviewed else "same"
        if likeness != "drifted":
            if asked.id == self.target and not self.handed_over:
                self._hand_over()
                self.handed_over = True
                self.tolerated += [value] if likeness == "tolerated" else []
            return None
        if waiting and asked.id != self.target:
            self.faults[waiting.id] = REPLAY_DRIFTED
            return self.answers.get(task_id, []), self.originals[waiting.id]
        self.drifted = True
        if asked.response_schema is not None and not isinstance(asked.response_schema, dict):
            asked.response_schema = TypeAdapter(asked.response_schema).json_schema()
        return answers[:-1], asked


def install() -> None:
    """Swap the function's code, not its name, so that the order of imports does not matter."""
    function: Any = langgraph.types.interrupt
    if "__pausedesk_interrupt__" in function.__globals__:
        return
    original = FunctionType(function.__code__, function.__globals__, function.__name__)

    def guarded(value: Any, schema: Any) -> Any:
        config = var_child_runnable_config.get() or {}
        if guard := config.get("configurable", {}).get(KEY):
            return guard.interrupt(original, value, schema)
        return original(value, response_schema=schema)

    function.__globals__["__pausedesk_interrupt__"] = guarded
    function.__code__ = _trampoline.__code__


def _trampoline(value: Any, *, response_schema: Any = None) -> Any:
    return globals()["__pausedesk_interrupt__"](value, response_schema)
