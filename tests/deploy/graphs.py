"""A graph that is careless with its payload, and one that pays once."""

import logging
import os
import warnings

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from reviews.gate import once
from tests.support.graphs import State, note


def tell_all(state):
    payload = state["payload"]
    if interrupt(payload)["approved"]:
        print(payload)
        os.write(2, f"{payload}\n".encode())
        logging.getLogger("sample").error("%s", payload)
        warnings.warn(str(payload), stacklevel=1)
        raise ValueError(payload)


@once(approval=True)
def pay(amount):
    note("effect", amount)


def pay_once(state):
    pay(state["payload"])
    return {"done": ["paid"]}


careless = StateGraph(State).add_node(tell_all).add_edge(START, "tell_all")
paying = StateGraph(State).add_node(pay_once).add_edge(START, "pay_once")
