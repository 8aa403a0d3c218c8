"""Finding the static breakpoints that hold a thread. They leave no row, so only the graph can tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from langgraph.constants import START
from langgraph.types import PregelTask, StateSnapshot

from reviews.runtime.describe import gated_subgraphs
from reviews.runtime.orders import Order
from reviews.runtime.threads import Thread

MOST_UPDATES = 50


@dataclass(frozen=True, slots=True)
class Gate:
    """The graph, or one run of a subgraph, stopped at a breakpoint."""

    thread: Thread
    state: StateSnapshot
    within: tuple[str, ...] = ()  # the nodes that lead to a subgraph

    @property
    def checkpoint_id(self) -> str:
        return str(self.state.config["configurable"]["checkpoint_id"])


@dataclass(slots=True)
class Survey:
    gates: list[Gate] = field(default_factory=list)
    unsettled: list[PregelTask] = field(default_factory=list)  # not finished, not asking and not at a gate


def survey(thread: Thread, state: StateSnapshot, order: Order, within: tuple[str, ...] = ()) -> Survey:
    here, found = Gate(thread, state, within), Survey()
    if _is_at_breakpoint(here, order):
        return Survey([here])
    subgraphs = gated_subgraphs(thread.graph)
    asking = {task_id for waiting in order.waiting for task_id in waiting.holders}
    for task in state.tasks:
        inner = Survey()
        is_open = task.id in asking or task.id not in order.resting
        if is_open and task.name in subgraphs and (runs := _entered(here, task, order, depth=r"(\|\d+)?")):
            sub = thread.inside(subgraphs[task.name], max(runs, key=order.entered.__getitem__))
            inner = survey(sub, sub.state(), order, (*within, task.name))
        # A subgraph that has run to its end is behind a question that its node has asked since.
        found.gates += [gate for gate in inner.gates if gate.state.tasks or task.id not in asking]
        if task.id not in order.resting and (inner.unsettled or not inner.gates):
            found.unsettled.append(task)
    return found


def _entered(gate: Gate, task: PregelTask, order: Order, depth: str = r"(\|.*)?") -> list[str]:
    """The namespaces in which this task has run a subgraph."""
    own = f"{gate.state.config['configurable'].get('checkpoint_ns', '')}|{task.name}:{task.id}".lstrip("|")
    bases = own, re.sub(r":[^|]*", "", own)  # the second is that of a subgraph with checkpointer=True
    return [
        namespace
        for namespace, checkpoint_id in order.entered.items()
        if namespace.startswith(bases) and checkpoint_id > gate.checkpoint_id
        if any(re.fullmatch(depth, namespace.removeprefix(base)) for base in bases)
    ]


def _is_at_breakpoint(gate: Gate, order: Order) -> bool:
    thread, state = gate.thread, gate.state
    before, after = thread.graph.interrupt_before_nodes, thread.graph.interrupt_after_nodes
    # A breakpoint after a subgraph's last node stops its parent too.
    if not (before or after) or not (gate.checkpoint_id > order.passed if gate.within else state.tasks):
        return False
    if any(t.interrupts or t.error or t.id in order.resting or _entered(gate, t, order) for t in state.tasks):
        return False
    return _names_any(before, state.next) or (bool(after) and _names_any(after, _last_ran(thread, state)))


def _names_any(gates: str | Sequence[str], nodes: Sequence[str]) -> bool:
    return any(node != START and (gates == "*" or node in gates) for node in nodes)


def _last_ran(thread: Thread, state: StateSnapshot) -> list[str]:
    for _ in range(MOST_UPDATES):
        source = (state.metadata or {}).get("source")
        if source == "input":
            break
        parent = thread.state(state.parent_config) if state.parent_config else None
        if (
            parent is None
            or parent.metadata is None
            or (source == "loop" and _step(parent) != _step(state) - 1)
        ):
            return _seen_last(thread, state)
        if source != "update":
            return [task.name for task in parent.tasks]
        state = parent
    return []


def _step(state: StateSnapshot) -> int:
    return (state.metadata or {}).get("step", 0)


def _seen_last(thread: Thread, state: StateSnapshot) -> list[str]:
    """For when the step before was pruned, or never stored, as under durability="exit"."""
    saved = thread.saver.get_tuple(state.config)
    seen = saved.checkpoint["versions_seen"] if saved else {}
    # A version is a step's number, a dot and a random part.
    latest = {
        node: max(int(str(version).partition(".")[0]) for version in versions.values())
        for node, versions in seen.items()
        if versions and node in thread.graph.nodes
    }
    return [node for node, number in latest.items() if number == max(latest.values())]
