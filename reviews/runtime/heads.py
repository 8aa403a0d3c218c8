"""What a thread is waiting for, worked out from its newest rows and without its graph."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import UUID

from reviews.payloads.diff import same
from reviews.payloads.values import Value
from reviews.runtime.steps import HANDLED, INTERRUPT, Step, Task, interrupt_id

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
    namespaces: tuple[str, ...] = ()  # theirs
    callers: tuple[str, ...] = ()  # the tasks above a functional-API call or an error handler among them
    answered_above: tuple[tuple[Step, Task], ...] = ()  # enclosing tasks that replay answers of their own
    under_node: bool = True  # false under a functional-API call, which no graph lists
    stuck: bool = False  # an answer is stored and the node raised: that answer would be replayed
    problem: str = ""  # why it can never be answered

    @property
    def is_first(self) -> bool:
        """Whether no earlier answer is replayed on the way to it."""
        return len(self.task.answers) <= self.stuck and not self.answered_above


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
    def idle_at(self) -> str:
        """The newest checkpoint's id, if nothing has happened since, as at a static breakpoint."""
        newest = max(self.steps, key=lambda step: step.checkpoint_id)
        return "" if self.asked or newest.tasks else newest.checkpoint_id

    @property
    def entered(self) -> dict[str, str]:
        """By namespace, the newest checkpoint of each subgraph that has run in this step."""
        heads = (step for step in self.steps if step.is_head and step.checkpoint_id > self.checkpoint_id)
        return {step.namespace: step.checkpoint_id for step in heads}

    @property
    def resting(self) -> frozenset[str]:
        """The tasks that have finished, and the root tasks that are waiting for an answer."""
        waiting = {asked.id for asked in self.asked.values() if not asked.stuck}
        # While a task still lists an answered question, the part of it that was answered has not stopped.
        resting = {
            task.id
            for task in self.root.tasks.values()
            if task.done
            or task.unreadable
            or (task.interrupts and waiting.issuperset(asked["id"] for asked in task.interrupts))
        }
        resting.update(task.id for step in self.steps[1:] for task in step.tasks.values() if task.done)
        # A task whose error was handled rests when its handler does.
        handlers = {t.id: self.root.handler_of(t) for t in self.root.tasks.values() if HANDLED in t.ages}
        return frozenset(resting - {id for id, by in handlers.items() if not by or by.id not in resting})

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
    asking = (t for s in below if s.is_head for t in s.tasks.values() if t.interrupts and not t.done)
    # One that asked earlier has raised since, and this task caught its error and went on.
    if any(other.ages[INTERRUPT] <= task.ages[INTERRUPT] for other in asking):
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
            if any(other.age < task.ages[INTERRUPT] for other in below):  # pruned, but it has moved on since
                return None
            problem = NO_CHECKPOINTER
    callers = [(held_in, caller) for held_in, holder, _ in copies for caller in held_in.callers_of(holder)]
    enclosing = [*callers, *(copy[:2] for copy in copies)]
    above = {t.id: (s, t) for s, t in enclosing if t is not task and t.answers and not t.done}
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
        namespaces=tuple(held_in.namespace for held_in, _, _ in copies),
        callers=tuple(caller.id for _, caller in callers),
        answered_above=tuple(above.values()),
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
