"""Proof, at each start, that the guard holds on the installed LangGraph. It rests on private names."""

import logging
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from reviews.payloads.drift import Reviewed
from reviews.runtime import guard, holds
from reviews.runtime.orders import Order, Waiting
from reviews.runtime.reader import plain
from reviews.runtime.skips import SkipWatch


class State(TypedDict, total=False):
    taken: bool


def fault() -> str:
    """How the guard failed, or "" if it holds."""
    callbacks = logging.getLogger("langchain_core.callbacks.manager")
    callbacks.disabled = True  # it would report the stop that is provoked here
    try:
        guard.install()
        holds.install()
        for asks, wanted in (("reviewed", ["handover", "stored"]), ("another", []), (None, [])):
            if (seen := _resume(asks)) != wanted:
                return f"when the node asked {asks!r}, {seen} happened in place of {wanted}"
    except Exception as error:
        return repr(error)
    finally:
        callbacks.disabled = False
    return ""


def _resume(asks_on_resume: str | None) -> list[str]:
    seen: list[str] = []
    questions = iter(("reviewed", asks_on_resume))

    def gate(state: State) -> State:
        question = next(questions)
        return {"taken": interrupt(question) if question else True}

    builder: Any = StateGraph(State)
    graph = builder.add_node(gate).add_edge(START, "gate").compile(InMemorySaver())
    config: RunnableConfig = {"configurable": {"thread_id": "self-test"}}
    (asked,) = graph.invoke({}, config)["__interrupt__"]
    task_id = graph.get_state(config).tasks[0].id
    order = Order(
        graph="",
        thread_id="",
        checkpoint_id="",
        restored={},
        waiting=(Waiting(asked.id, ("gate",), (task_id,), task_id),),
        reviewed={asked.id: Reviewed.of("reviewed", (), returned=False)},
    )
    watcher = guard.Guard(order, asked.id, lambda: seen.append("handover"), plain)
    watcher.originals[asked.id] = asked
    guarded = {
        "configurable": {**config["configurable"], guard.KEY: watcher},
        "callbacks": [SkipWatch(watcher)],
    }
    graph.invoke(Command(resume={asked.id: True}), guarded)
    return [*seen, "stored"] if graph.get_state(config).values.get("taken") else seen
