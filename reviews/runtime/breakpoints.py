"""Static breakpoints: interrupt_before and interrupt_after. They leave no row, so only the graph can tell."""

from collections.abc import Sequence
from typing import Any

from langgraph.constants import START
from langgraph.errors import InvalidUpdateError
from langgraph.types import StateSnapshot

from reviews.payloads.diff import same
from reviews.payloads.values import Invalid
from reviews.runtime.describe import keys_without_reducer
from reviews.runtime.orders import Order, Pass, Position
from reviews.runtime.reader import plain
from reviews.runtime.threads import Thread

MOST_UPDATES = 50


def position(thread: Thread, state: StateSnapshot, order: Order) -> Position:
    unsettled = tuple(task.name for task in state.tasks if task.id not in order.resting)
    if not _is_at_breakpoint(thread, state):
        return Position(state.next, unsettled, bool(state.tasks) and not unsettled and not order.waiting)
    values = state.values if isinstance(state.values, dict) else {}
    editable = [key for key in keys_without_reducer(thread.graph) if key in values and _is_plain(values[key])]
    return Position(
        state.next, unsettled, at_breakpoint=True, state=plain(state.values), editable=tuple(editable)
    )


def edit(thread: Thread, state: StateSnapshot, order: Pass) -> str:
    """Make the changes. If the outcome is not what was reviewed, undo them and say why."""
    if order.changes:
        try:
            thread.update(order.changes)
        except InvalidUpdateError:
            return "LangGraph cannot apply an edit after parallel nodes."
    after = thread.state() if order.changes else state
    if after.next == order.next and same(plain(after.values), order.state):
        return ""
    if order.changes:
        thread.update(None, "__copy__", state.config)
    if after.next == order.next:
        return "The state would not have been the one that was reviewed."
    return (
        f"The graph would have gone to {', '.join(after.next) or 'its end'}, not to {', '.join(order.next)}."
    )


def _is_at_breakpoint(thread: Thread, state: StateSnapshot) -> bool:
    if not state.tasks or any(t.interrupts or t.error or t.name not in state.next for t in state.tasks):
        return False
    before, after = thread.graph.interrupt_before_nodes, thread.graph.interrupt_after_nodes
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


def _is_plain(value: Any) -> bool:
    """An edit would turn one of the application's objects into a dict."""
    try:
        return same(plain(value), value)
    except Invalid:
        return False
