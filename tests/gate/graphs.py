"""One-node graphs, answered with the resume values that the console sends."""

from datetime import UTC, datetime
from typing import Any, TypedDict
from uuid import uuid4

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from reviews.payloads.choices import Choice, Stamp
from reviews.payloads.formats.verdicts import Review
from reviews.payloads.proposals import Question

THREAD = {"configurable": {"thread_id": "t"}}


class State(TypedDict, total=False):
    amount: int
    payee: str
    result: Any


def graph_of(node, saver=None, state=State, **options):
    builder = StateGraph(state).add_node("node", node, **options).add_edge(START, "node")
    return builder.compile(InMemorySaver() if saver is None else saver)


def run(work, thread="t", saver=None):
    """Call `work` in a node, and return its result."""
    graph = graph_of(lambda state: {"result": work()}, saver)
    return graph.invoke({}, {"configurable": {"thread_id": thread}})["result"]


def pause_of(output):
    (pause,) = output["__interrupt__"]
    return pause


def verdict_on(pause, verdict="approve", edit=None, notes=""):
    choice = Choice("edit", notes, pause.value | {"payload": edit}) if edit else Choice(verdict, notes)
    stamp = Stamp(str(uuid4()), ("ana@example.com", "ben@example.com"), datetime.now(UTC))
    review = Review(Question(pause.value))
    return review.resume(review.check(choice), stamp)


def answer(output, verdict="approve", **options):
    pause = pause_of(output)
    return Command(resume={pause.id: verdict_on(pause, verdict, **options)})
