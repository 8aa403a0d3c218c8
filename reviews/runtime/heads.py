"""What a thread is waiting for, worked out from its newest rows and without its graph."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import UUID

from reviews.payloads.diff import same
from reviews.payloads.values import Value
from reviews.runtime.steps import Step, Task, interrupt_id

GREGORIAN = datetime(1582, 10, 15, tzinfo=UTC)
NO_CHECKPOINTER = (
    "It comes from a subgraph compiled with checkpointer=False, which ignores an answer sent by id. "
    "Compile that subgraph with the default checkpointer."
)

Copy = tuple[Step, Task, dict[str, Value]]


@dataclass(frozen=True, slots=True)
class Asked:
    """One interrupt that is waiting."""

    id: str
    value: Value
    schema: dict[str, Value] | None
    nodes: tuple[str, ...]
    stamp: str
    size: int
    step: Step
    task: Task
    holders: tuple[str, ...]  # the tasks that cannot finish without it, its own among them
    under_node: bool = True  # false under a functional-API call, which no graph lists
    stuck: bool = False  # an answer is stored and the node raised: that answer would be replayed
    problem: str = ""  # why it can never be answered


@dataclass(slots=True)
class Head:
    thread_id: str
    checkpoint_id: str
    written_at: datetime
    metadata: dict[str, Value]
    origin: dict[str, Value]  # the id and metadata of the run's input; a fork or an update drops those
    channels: frozenset[str]
    steps: list[Step]  # the root's first, then those of its subgraphs
    asked: dict[str, Asked] = field(default_factory=dict)

    @property
    def root(self) -> Step:
        return self.steps[0]

    @property
    def run_metadata(self) -> dict[str, Value]:
        return self.origin | self.metadata

    @property
    def resting(self) -> frozenset[str]:
        """The root tasks that have finished or are waiting for an answer."""
        waiting = (holder for asked in self.asked.values() if not asked.stuck for holder in asked.holders)
        return frozenset((*waiting, *(task.id for task in self.root.tasks.values() if task.done)))

    @property
    def newest_id_at(self) -> datetime:
        """Checkpoints sort by id, so one written by a clock that is behind this would be ignored."""
        number = UUID(max(step.checkpoint_id for step in self.steps)).int
        return GREGORIAN + timedelta(microseconds=((number >> 80 << 12) | (number >> 64 & 0xFFF)) // 10 + 1)

    @property
    def has_loose_answer(self) -> bool:
        """Whether an answer without an id was sent from elsewhere, and no task shows that it took it."""
        return any(
            not any(
                same(bare, task.answers[-1]) for s in self.steps for task in s.tasks.values() if task.answers
            )
            for bare in self.root.bare_answers
        )


def find_asked(steps: list[Step]) -> dict[str, Asked]:
    """An interrupt is copied onto each task that encloses it, and answered rows are never removed."""
    copies: dict[str, list[Copy]] = defaultdict(list)
    for step in steps:
        for task in step.tasks.values():
            for interrupt in task.interrupts:
                copies[interrupt["id"]].append((step, task, interrupt))
    found = []
    for task in sorted(steps[0].tasks.values(), key=lambda task: task.path):
        if task.done:
            continue
        if task.unreadable and task.stamp:
            found.append(_unreadable(steps[0], task))
        else:
            found += filter(None, (_asked(copies[interrupt["id"]], steps) for interrupt in task.interrupts))
    return {asked.id: asked for asked in found}


def _asked(copies: list[Copy], steps: list[Step]) -> Asked | None:
    step, task, interrupt = max(copies, key=lambda copy: (len(copy[0].namespace), len(copy[1].path)))
    if task.done or not step.is_head:
        return None
    below = [other for other in steps[1:] if _is_below(other, task)]
    if any(t.interrupts and not t.done for other in below if other.is_head for t in other.tasks.values()):
        return None
    stuck, problem = task.raised and bool(task.answers), ""
    if task.namespace:
        slots = range(len(task.answers), -1, -1)
        slot = next((n for n in slots if interrupt_id(task.namespace, n) == interrupt["id"]), None)
        stuck = slot is not None and slot < len(task.answers)
        if slot is None:
            # Not its own question: a stale copy of one that was answered below, or one with no rows at all.
            calls = [other for other in step.tasks.values() if other.is_call]
            if any(t.answers for t in (*calls, *(t for other in below for t in other.tasks.values()))):
                return None
            problem = NO_CHECKPOINTER
    return Asked(
        id=interrupt["id"],
        value=interrupt.get("value"),
        schema=interrupt.get("response_schema"),
        nodes=_nodes(step, task),
        stamp=task.stamp,
        size=task.size,
        step=step,
        task=task,
        holders=tuple(holder.id for _, holder, _ in copies),
        under_node=not any(holder.is_call for _, holder, _ in copies),
        stuck=stuck,
        problem=problem,
    )


def _unreadable(step: Step, task: Task) -> Asked:
    problem = f"Pausedesk cannot read this payload. {task.unreadable}"
    nodes = _nodes(step, task)
    return Asked(f"unreadable:{task.id}", None, None, nodes, "", 0, step, task, (task.id,), problem=problem)


def _is_below(step: Step, task: Task) -> bool:
    if task.id in step.namespace:
        return True
    # A subgraph compiled with checkpointer=True keeps one namespace, with no task ids in it.
    lasting = task.namespace and re.sub(r":[^|]*", "", task.namespace)
    return bool(lasting) and f"{step.namespace}|".startswith(f"{lasting}|")


def _nodes(step: Step, task: Task) -> tuple[str, ...]:
    outer = (part.partition(":")[0] for part in step.namespace.split("|") if part and not part.isdigit())
    return (*outer, task.name) if task.name else tuple(outer)
