"""A gated call in one line: it runs once, and only with the arguments that were approved."""

from contextlib import suppress
from typing import TypedDict

from langgraph.graph import START, StateGraph

from console.demo.agents import world
from reviews.gate import Rejected, once


class State(TypedDict):
    statement: str


@once(approval=True, preview="This SQL will be run on the {database} database.", button="Run this SQL")
def run_sql(database: str, statement: str) -> None:
    world.record(f"Ran SQL on the {database} database.", {"statement": statement})


def tidy_up(state: State) -> None:
    with suppress(Rejected):
        run_sql("policies", state["statement"])


graph = StateGraph(State).add_node(tidy_up).add_edge(START, "tidy_up").compile()
