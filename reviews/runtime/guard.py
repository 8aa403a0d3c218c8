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

from reviews.payloads.drift import Likeness
from reviews.payloads.values import Value
from reviews.runtime.orders import Forget, Order, Resume, Waiting
from reviews.runtime.steps import RESUME, interrupt_id

KEY = "__pausedesk_guard"  # LangGraph passes a key that starts with "__" to subgraphs and never stores it
SEND = "__pregel_send"
REPLAY_DRIFTED = "An earlier question of this node is no longer the one that was answered."
REPLAY_FAILED = (
    "An earlier question of this step was answered, and its node then raised. Continuing runs that node "
    "again with the same answer, so its action may happen twice."
)
SKIPPED = "The node no longer asks this question, so it was stopped before the graph could go on."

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
        self.focus = order.interrupt_id if isinstance(order, Forget) else target  # what the order is about
        # By task id: the questions that it cannot finish without, and all that are asked in or under it.
        self.holding: dict[str, list[Waiting]] = {}
        self.under: dict[str, list[Waiting]] = {}
        for waiting in order.waiting:
            for task_id in waiting.holders:
                self.holding.setdefault(task_id, []).append(waiting)
            for task_id in {*waiting.holders, *waiting.callers}:
                self.under.setdefault(task_id, []).append(waiting)
        self.originals: dict[str, Interrupt] = {}  # filled by the saver as it loads checkpoints
        self.answers: dict[str, list[Any]] = {}  # likewise, by task id
        self.stopped: dict[str, tuple[Interrupt, ...]] = {}  # by task id
        self.untouched: set[str] = set()  # tasks whose stored rows must stay as they are
        self.parked: set[str] = set()  # checkpoints of subgraphs that must stay at their breakpoints
        self.awaited: set[str] = set()  # functional-API calls that took the result of an earlier start
        self.has_advanced = False  # a task has come to an end in this run
        self.error: BaseException | None = None  # what a task on the way to the target raised
        self.handled = ""  # the kind of an error that went to the node's error handler after the handover
        self.handed_over = self.drifted = False
        self.tolerated: list[Value] = []
        self.faults: dict[str, str] = {}
        self._turns: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def enter(self, task_id: str) -> None:
        """LangGraph runs every paused task of a step again. Those that the order is not for stay paused."""
        under = self.under[task_id]
        if self.focus:
            stays = all(waiting.id != self.focus for waiting in under)
        else:  # A run that is continued may have work left beside a question, inside the same subgraph.
            stays = any(waiting.task_id == task_id for waiting in under)
        if stays:
            self.untouched.add(task_id)
            raise Stop(self._as_asked(self.holding[task_id]))

    def is_unanswered(self, task_id: str) -> bool:
        """Whether this task is on the way to a question, and the run has handed nothing over yet."""
        return task_id in self.under and bool(self.focus) and not self.handed_over

    def is_replaying(self, task_id: str) -> bool:
        """Whether this task is still going over what it did, in the application's run, before it paused."""
        if not isinstance(self.order, Resume) or self.order.by_operator or self.has_advanced:
            return False
        under = self.under.get(task_id, ())
        has_answer = self.handed_over and any(w.id == self.target and w.task_id == task_id for w in under)
        # Once a question beside it was answered, a replay can reach what no run has reached before.
        is_first = self.originals.keys() <= {waiting.id for waiting in self.order.waiting}
        return bool(under) and is_first and not has_answer

    def require_answer(self, held: list[Waiting]) -> None:
        """Stop something that is about to finish, or to act, without having asked these questions."""
        if stopped := [asked for waiting in held for asked in self.stopped.get(waiting.task_id, ())]:
            raise Stop(tuple(stopped))  # the node swallowed the guard's own
        if held and not (self.handed_over and any(waiting.id == self.target for waiting in held)):
            self.faults = dict.fromkeys((waiting.id for waiting in held), SKIPPED) | self.faults
            raise Stop(self._as_asked(held))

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
            if held := self._refuse_replay(task_id, asked):
                self.untouched.update(part.rpartition(":")[2] for part in namespace.split("|"))
                self.stopped[task_id] = self._as_asked(held)
            elif not self._may_take(task_id, asked, len(answers)):
                send([(RESUME, answers[:-1])])
                self.stopped[task_id] = (_storable(asked),)
            else:  # The last list sent is stored, and a replay that is cut short must lose no answer.
                send([(RESUME, max(answers, self.answers.get(task_id, []), key=len))])
                return
            raise Stop(self.stopped[task_id])

        # Tools in one node ask from several threads. Once one is stopped, all must raise the same.
        with self._turns[task_id]:
            if task_id in self.stopped:
                raise Stop(self.stopped[task_id])
            token = var_child_runnable_config.set({**config, "configurable": {**conf, SEND: checked_send}})
            try:
                return original(value, response_schema=schema)
            finally:
                var_child_runnable_config.reset(token)

    def _refuse_replay(self, task_id: str, asked: Interrupt) -> list[Waiting]:
        """If an earlier answer may not be used again, the questions that stay waiting instead."""
        held = [waiting for waiting in self.order.waiting if waiting.id == self.target]
        if task_id not in self.under:  # Its caller caught its error, and LangGraph would run it again.
            is_unasked_for = isinstance(self.order, Resume) and not self.order.by_operator
            fault = REPLAY_FAILED if is_unasked_for and not self.handed_over else ""
        else:
            held = held or self.under[task_id]
            fault = REPLAY_DRIFTED if asked.id != self.target and self._likeness(asked) == "drifted" else ""
        if fault:
            self.faults.update(dict.fromkeys((waiting.id for waiting in held), fault))
        return held if fault else []

    def _may_take(self, task_id: str, asked: Interrupt, number: int) -> bool:
        """Whether a task may have its answer of this number. If not, it asks anew."""
        if asked.id != self.target and number > len(self.answers.get(task_id, ())):
            return False  # When a subgraph or a task is retried, its first verdict is offered a second time.
        if (likeness := self._likeness(asked)) == "drifted":
            self.drifted = True
            return False
        if asked.id == self.target and not self.handed_over:
            self._hand_over()
            self.handed_over = True
            self.tolerated += [self._plain(asked.value)] if likeness == "tolerated" else []
        return True

    def _likeness(self, asked: Interrupt) -> Likeness:
        reviewed = self.order.reviewed.get(asked.id)
        return reviewed.compare(self._plain(asked.value)) if reviewed else "same"

    def _as_asked(self, held: list[Waiting]) -> tuple[Interrupt, ...]:
        return tuple(self.originals[waiting.id] for waiting in held)


def _storable(asked: Interrupt) -> Interrupt:
    if asked.response_schema is not None and not isinstance(asked.response_schema, dict):
        asked.response_schema = TypeAdapter(asked.response_schema).json_schema()
    return asked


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
