"""The graph whose threads are in the stored databases. Its names are stored too, so they must not change."""

import os
from decimal import Decimal
from pathlib import Path
from typing import TypedDict

from langgraph.graph import START, StateGraph

from reviews.gate import once, review


class Wire(TypedDict):
    payee: str
    amount: Decimal


def note(text):
    with Path(os.environ["EFFECTS"]).open("a") as file:
        print(text, file=file)


@once
def announce(payee):
    note(f"announced {payee}")


def pay(state):
    announce(state["payee"])
    if decision := review("wire_transfer", state):
        if os.environ.get("CRASH_AT") == state["payee"]:
            os._exit(9)
        note(f"paid {state['payee']} {decision.payload['amount']!r} for {len(decision.approvers)}")


wires = StateGraph(Wire).add_node(pay).add_edge(START, "pay")
