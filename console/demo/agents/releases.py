"""A static breakpoint: the graph stops before `deploy`, and no node calls interrupt()."""

from typing import TypedDict

from langgraph.graph import START, StateGraph

from console.demo.agents import world


class State(TypedDict, total=False):
    service: str
    version: str
    environment: str
    changes: list[str]
    rollout_percent: int


def plan(state: State) -> State:
    changes = ["Show the excess on each quote", "Fix rounding in multi-currency totals"]
    return {"changes": changes, "rollout_percent": 25}


def deploy(state: State) -> None:
    summary = "Deployed {service} {version} to {rollout_percent}% of {environment}.".format_map(state)
    world.record(summary, state)


builder = StateGraph(State).add_sequence([plan, deploy]).add_edge(START, "plan")
graph = builder.compile(interrupt_before=["deploy"])
