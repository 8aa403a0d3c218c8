"""What is reviewed at a static breakpoint, and how it is edited."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from langgraph.errors import InvalidUpdateError
from langgraph.types import StateSnapshot

from reviews.payloads.diff import same
from reviews.payloads.values import Invalid, Value
from reviews.runtime.describe import SENDS, keys_without_reducer
from reviews.runtime.gates import Gate, Survey
from reviews.runtime.orders import Order, Pass, Position
from reviews.runtime.reader import plain
from reviews.runtime.threads import Thread

PUSH = "__pregel_push"


def position(state: StateSnapshot, found: Survey, order: Order) -> Position:
    if found.unsettled or order.waiting or not found.gates:
        unsettled = tuple(task.name for task in found.unsettled)
        return Position(state.next, unsettled, bool(state.tasks) and not unsettled and not order.waiting)
    return proposal(found.gates)


def proposal(gates: list[Gate]) -> Position:
    """One resume passes every gate, so they are reviewed together."""
    return Position(
        tuple(name for gate in gates for name in gate.state.next),
        at_breakpoint=True,
        state=plain(_by_node([given for gate in gates for given in _inputs(gate)])),
        editable=_editable(gates[0]),
        within=tuple(dict.fromkeys(name for gate in gates for name in gate.within)),
    )


def edit(thread: Thread, gates: list[Gate], order: Pass) -> str:
    """Make the changes. If the outcome is not what was reviewed, undo them and say why."""
    if order.changes:
        try:
            thread.update(order.changes)
        except InvalidUpdateError:
            return "LangGraph cannot apply an edit after parallel nodes."
    after = proposal([Gate(thread, thread.state())] if order.changes else gates)
    if after.next == order.next and same(after.state, order.state):
        return ""
    if order.changes:
        thread.update(None, "__copy__", gates[0].state.config)
    if after.next == order.next:
        return "The state would not have been the one that was reviewed."
    return (
        f"The graph would have gone to {', '.join(after.next) or 'its end'}, not to {', '.join(order.next)}."
    )


def _inputs(gate: Gate) -> Iterator[tuple[str, Any]]:
    """A node that was reached by Send is given the Send's argument, and not the state."""
    tasks = gate.state.tasks
    if (pulled := [task.name for task in tasks if task.path[0] != PUSH]) or not tasks:
        yield ", ".join(pulled or gate.within), gate.state.values
    if len(pulled) < len(tasks) and (saved := gate.thread.saver.get_tuple(gate.state.config)):
        sends = saved.checkpoint["channel_values"][SENDS]
        yield from ((task.name, sends[task.path[1]].arg) for task in tasks if task.path[0] == PUSH)


def _by_node(inputs: list[tuple[str, Any]]) -> Value:
    if len(inputs) == 1:
        return inputs[0][1]
    counts, numbers, named = Counter(name for name, _ in inputs), Counter[str](), {}
    for name, given in inputs:
        numbers[name] += 1
        named[f"{name} {numbers[name]}" if counts[name] > 1 else name] = given
    return named


def _editable(gate: Gate) -> tuple[str, ...]:
    values = gate.state.values
    if gate.within or not isinstance(values, dict) or any(task.path[0] == PUSH for task in gate.state.tasks):
        return ()
    return tuple(
        key for key in keys_without_reducer(gate.thread.graph) if key in values and _is_plain(values[key])
    )


def _is_plain(value: Any) -> bool:
    """An edit would turn one of the application's objects into a dict."""
    try:
        return same(plain(value), value)
    except Invalid:
        return False
