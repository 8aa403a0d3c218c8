"""What a worker asks of a runner, and what it hears back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reviews.config.schema import Config
from reviews.payloads.drift import Reviewed
from reviews.payloads.values import Value


@dataclass(frozen=True, slots=True)
class Setup:
    config: Config
    checkpoints_url: str
    serializer: str
    skipped: dict[str, str]  # graphs whose import hung or killed an earlier runner, and how


@dataclass(frozen=True, slots=True)
class Waiting:
    """An interrupt of the thread, as the worker last read it."""

    id: str
    nodes: tuple[str, ...]
    holders: tuple[str, ...]
    task_id: str
    callers: tuple[str, ...] = ()  # see `Asked.callers`
    namespaces: tuple[str, ...] = ()  # those of its holders
    is_node: bool = True  # false under a functional-API call, which no graph lists
    gates_tool: bool = False


@dataclass(frozen=True, slots=True)
class Place:
    """Where a task's rows are."""

    namespace: str
    checkpoint_id: str
    task_id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Order:
    graph: str
    thread_id: str
    checkpoint_id: str  # the head that the worker read; the runner does nothing on another
    restored: dict[str, Value]  # the scalars of the run's config
    signed: dict[str, str] = field(default_factory=dict)  # the approver and the like, for the run's metadata
    waiting: tuple[Waiting, ...] = ()
    resting: frozenset[str] = frozenset()
    entered: dict[str, str] = field(default_factory=dict)  # see `Head.entered`
    passed: str = ""  # subgraphs' breakpoints up to this checkpoint were approved, and hold no longer
    reviewed: dict[str, Reviewed] = field(default_factory=dict)  # by interrupt id


@dataclass(frozen=True, slots=True, kw_only=True)
class Inspect(Order):
    """Say where the thread stands. Runs nothing."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Resume(Order):
    interrupt_id: str
    value: Value
    by_operator: bool = False  # who has been told what may run again, so no sibling is waited for


@dataclass(frozen=True, slots=True, kw_only=True)
class Continue(Order):
    """Carry on a run that has taken its answer. `interrupt_id` is set where that answer will be replayed."""

    interrupt_id: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Forget(Order):
    """Drop a node's stored answers. With `rerun`, run it up to its first question."""

    interrupt_id: str
    rerun: bool
    place: Place
    above: tuple[Place, ...]  # enclosing tasks with answers of their own, which are dropped too


@dataclass(frozen=True, slots=True, kw_only=True)
class Pass(Order):
    """Go through a static breakpoint, if the state and the next nodes are these once `changes` are made."""

    state: Value
    next: tuple[str, ...]
    changes: dict[str, Value]


@dataclass(frozen=True, slots=True, kw_only=True)
class End(Order):
    """End the thread and run no node."""


@dataclass(frozen=True, slots=True)
class Position:
    next: tuple[str, ...] = ()
    unsettled: tuple[str, ...] = ()  # the nodes that have neither finished nor asked anything
    between_steps: bool = False  # every task has finished, but the step's checkpoint was never written
    at_breakpoint: bool = False
    state: Value = None  # at a breakpoint, what the next nodes will be given
    editable: tuple[str, ...] = ()
    within: tuple[str, ...] = ()  # the nodes whose subgraphs hold the breakpoint

    @property
    def at_rest(self) -> bool:
        """Whether the run has reached its end or its next pause."""
        return self.at_breakpoint or not (self.unsettled or self.between_steps)


Result = Literal[
    "done",  # the call returned
    "drained",  # it was asked to stop, and stopped between steps
    "raised",
    "lost",  # the runner or the agents' database went away
    "timed_out",
    "moved",  # the thread is no longer where the worker saw it; nothing ran
    "unsettled",  # another task of the step is still running; nothing ran
    "misfit",  # the graph is not the one that paused; nothing ran
    "rerouted",  # an edit at a breakpoint changed what would run, and was undone
]


@dataclass(slots=True)
class Report:
    result: Result
    message: str = ""  # a sentence with no payload value in it
    error: str = ""  # a traceback, which may hold some
    position: Position | None = None
    drifted: bool = False  # the node asked something else, and was not given the verdict
    tolerated: list[Value] = field(default_factory=list)  # what it asked where that was allowed to differ
    handled: str = ""  # the kind of an error that the node raised and its error handler took
    faults: dict[str, str] = field(default_factory=dict)  # by interrupt id: why the guard stopped its task


# A message is (run number, kind, body). The runner asks "start" and "handover", and each gets a "reply".
Message = tuple[int, str, Any]
