"""A plain interrupt() in the `verdict` format, with the effect in a node of its own."""

from datetime import date
from decimal import Decimal
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from console.demo.agents import world


class State(TypedDict, total=False):
    supplier: str
    lines: list[dict[str, Any]]
    needed_by: date
    verdict: dict[str, Any]


def confirm_order(state: State) -> State:
    order = {"supplier": state["supplier"], "needed_by": state["needed_by"], "currency": "EUR"}
    return {"verdict": interrupt({"action": "place_order", **order, "lines": state["lines"]})}


def route(state: State) -> str:
    return "place_order" if state["verdict"]["approved"] else END


def place_order(state: State) -> None:
    order = state["verdict"]["payload"]  # as reviewed, with any edits
    total = sum(Decimal(str(line["quantity"])) * Decimal(str(line["unit_price"])) for line in order["lines"])
    summary = f"Ordered goods for {total} {order['currency']} from {order['supplier']}."
    world.record(summary, order, state["verdict"]["approvers"])


builder = StateGraph(State).add_node(confirm_order).add_node(place_order).add_edge(START, "confirm_order")
graph = builder.add_conditional_edges("confirm_order", route, ["place_order", END]).compile()
