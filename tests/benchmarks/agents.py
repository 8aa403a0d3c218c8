"""The graphs that the benchmarks pause and resume."""

import operator
import time
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt


class State(TypedDict, total=False):
    payload: Any
    seconds: float
    steps: int
    approved: bool
    finished_at: float
    answers: Annotated[list, operator.add]


def draft(state):
    return {"approved": False}


def review(state):
    return {"approved": interrupt(state["payload"])["approved"]}


def pay(state):
    time.sleep(state.get("seconds", 0))
    return {"finished_at": time.time()}


payments = StateGraph(State).add_sequence([draft, review, pay]).add_edge(START, "draft")

looping = (
    StateGraph(State)
    .add_node("think", lambda state: {"steps": state["steps"] - 1})
    .add_sequence([review, pay])
)
looping.add_edge(START, "think").add_conditional_edges(
    "think", lambda state: "think" if state["steps"] else "review"
)

fanout = StateGraph(State).add_node("item", lambda item: {"answers": [interrupt(item)["approved"]]})
fanout.add_conditional_edges(START, lambda state: [Send("item", item) for item in state["payload"]])

CONFIG = "".join(
    f'[graphs.{name}]\npath = "tests.benchmarks.agents:{name}"\n'
    f'format = "verdict"\nacts_on_payload = true\n{more}'
    for name, more in {
        "payments": "",
        "looping": 'thread_prefix = "looping-"\n',
        "fanout": 'thread_prefix = "fanout-"\n',
    }.items()
)
ACTIONS = ("wire_transfer", "send_email", "refund_order", "create_purchase_order", "file_invoice")
PAYEES = (
    "Alder Paper",
    "Birch Freight",
    "Cedar Print",
    "Dogwood Foods",
    "Elm Tools",
    "Fir Hosting",
    "Gum Glass",
)


def payload(number):
    """Sample data. `reference` is as long as the number that the seeding puts in its place."""
    return {
        "action": ACTIONS[number % len(ACTIONS)],
        "reference": "REF########",
        "payee": f"{PAYEES[number % len(PAYEES)]} (sample)",
        "amount": f"{number * 137 % 9000 + 10}.50",
        "currency": "EUR",
        "memo": "Second instalment for the autumn order, as agreed by phone and confirmed in writing.",
        "lines": [{"sku": f"SKU-{number}{line}", "qty": line + 1, "price": "12.40"} for line in range(3)],
    }
