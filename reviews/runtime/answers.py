"""Lets calls that share one task, such as the tools of a ToolNode, each find their own answer.

LangGraph hands a task's answers to `interrupt()` calls as they arrive, which for parallel calls is chance.
"""

import asyncio
import dataclasses
import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from langchain_core.runnables.config import var_child_runnable_config
from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_SCRATCHPAD,
    CONFIG_KEY_SEND,
    RESUME,
)
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import interrupt


@dataclasses.dataclass
class Shared:
    """What the calls in one attempt at a task have in common."""

    counter: Callable[[], int]
    taken: set[int] = dataclasses.field(default_factory=set)
    verdicts: set[str] = dataclasses.field(default_factory=set)
    lock: threading.Lock = dataclasses.field(default_factory=threading.Lock)
    turn: asyncio.Lock = dataclasses.field(default_factory=asyncio.Lock)
    running: set[asyncio.Event] = dataclasses.field(default_factory=set)


_shared: WeakKeyDictionary[object, Shared] = WeakKeyDictionary()
_shared_lock = threading.Lock()


class Task:
    """The graph task that is running the caller."""

    def __init__(self, needed_by: str) -> None:
        self._config = var_child_runnable_config.get() or {}
        self._conf = self._config.get("configurable", {})
        if CONFIG_KEY_SCRATCHPAD not in self._conf or self._conf.get("thread_id") is None:
            raise RuntimeError(
                f"{needed_by} works only in a node or tool of a graph that runs with a thread_id. "
                "A thread that the node starts needs contextvars.copy_context().run."
            )
        self._scratchpad = self._conf[CONFIG_KEY_SCRATCHPAD]
        self.thread_id = str(self._conf["thread_id"])
        self.tool_call_id: str | None = self._config.get("metadata", {}).get("lc_tool_call_id")

    @property
    def answers(self) -> list[Any]:
        """Every answer that the task has been given so far, oldest first."""
        return list(self._scratchpad.resume)

    @property
    def serializer(self) -> SerializerProtocol:
        """The one that the application's checkpoints are written with."""
        return getattr(self._conf.get(CONFIG_KEY_CHECKPOINTER), "serde", None) or JsonPlusSerializer()

    @property
    def shared(self) -> Shared:
        # A scratchpad takes no weak reference, but this closure lives as long. A retry gets a new counter.
        life, counter = self._scratchpad.get_null_resume, self._scratchpad.interrupt_counter
        with _shared_lock:
            if life not in _shared or _shared[life].counter is not counter:
                _shared[life] = Shared(counter)
            return _shared[life]

    def ask(self, question: object, is_mine: Callable[[Any], bool]) -> Any:
        """`interrupt(question)`, returning only an answer that `is_mine` and that no other call has taken."""
        shared, answers = self.shared, self._scratchpad.resume
        with shared.lock:
            while True:  # pausedesk: ignore[retry]
                for index, answer in enumerate(answers):
                    if index not in shared.taken and is_mine(answer):
                        shared.taken.add(index)
                        # A plain interrupt() further down must not be given this answer as well.
                        while shared.counter() < index:
                            pass
                        return self._interrupt_at(index, question)
                if answers:
                    # The next id counts the answers, so those that nobody takes must be stored too.
                    self._conf[CONFIG_KEY_SEND]([(RESUME, list(answers))])
                # This pauses, unless a value that was sent with no id waits to join the answers.
                self._interrupt_at(len(answers), question)

    def _interrupt_at(self, index: int, question: object) -> Any:
        def send(writes: list[tuple[str, Any]]) -> None:
            # The last write wins, so replaying an early answer after a late one would drop the late one.
            if index == len(self._scratchpad.resume) - 1:
                self._conf[CONFIG_KEY_SEND](writes)

        scratchpad = dataclasses.replace(self._scratchpad, interrupt_counter=lambda: index)
        conf = {**self._conf, CONFIG_KEY_SCRATCHPAD: scratchpad, CONFIG_KEY_SEND: send}
        token = var_child_runnable_config.set({**self._config, "configurable": conf})
        try:
            return interrupt(question)
        finally:
            var_child_runnable_config.reset(token)
