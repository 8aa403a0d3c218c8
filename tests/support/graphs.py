"""Real graphs for the tests. They tell what they did, and take their cues, through a scratch folder."""

import asyncio
import json
import operator
import os
import sys
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, RetryPolicy, Send, interrupt
from pydantic import BaseModel

from reviews.payloads.encoding import encode


class State(TypedDict, total=False):
    payload: Any
    items: list
    done: Annotated[list, operator.add]


def scratch():
    return Path(get_config()["configurable"]["scratch"])


def note(kind, value=None):
    thread = get_config()["configurable"]["thread_id"]
    with (scratch() / "notes").open("a") as file:
        file.write(json.dumps([thread, kind, encode(value).decode()]) + "\n")


def cue(name, default=None):
    """A cue is for every thread, or as "name:thread" for one."""
    for path in cue_paths(name):
        with suppress(FileNotFoundError):
            return json.loads(path.read_text())
    return default


def cue_paths(name):
    return [
        cue_path(scratch(), f"{name}:{get_config()['configurable']['thread_id']}"),
        cue_path(scratch(), name),
    ]


def cue_path(folder, name):
    return folder / f"cue-{sha256(name.encode()).hexdigest()}"


def point(name):
    """A place where a test can make the node raise, exit, crash its process or wait."""
    what = cue(name)
    if what in ("raise-once", "crash-once"):
        next(path for path in cue_paths(name) if path.exists()).unlink()
    if what in ("raise", "raise-once"):
        raise ConnectionError(f"told to raise at {name}")
    if what == "exit":
        sys.exit(3)
    if what in ("crash", "crash-once"):
        os._exit(9)
    if what == "wait":
        note("waiting", name)
        while cue(name) == "wait":
            time.sleep(0.01)


def gate(name, payload):
    """Ask, and act if approved. `draft-NAME` replaces the payload, and `skip-NAME` the question."""
    point(f"before-{name}")
    if cue(f"skip-{name}"):
        return f"{name} skipped"
    payload = cue(f"draft-{name}", payload)
    answer = interrupt(payload)
    note("received", answer)
    note("metadata", {key: get_config()["metadata"].get(key) for key in ("approver", "verdict_id")})
    point(f"taken-{name}")
    if answer.get("approved") if isinstance(answer, dict) else answer is True:
        note("effect", answer["payload"] if cue("acts-on-payload") else payload)
        note(
            "acted",
            {"on": answer.get("verdict_id") if isinstance(answer, dict) else None, "payload": payload},
        )
    point(f"after-{name}")
    return name


def ask(state):
    return {"done": [gate("ask", state["payload"])]}


async def ask_async(state):
    await asyncio.sleep(0)
    return ask(state)


def ask_twice(state):
    return {"done": [gate("first", state["items"][0]), gate("second", state["items"][1])]}


def ask_item(state):
    return {"done": [gate(f"item{state['index']}", state["item"])]}


def step(name):
    def run(state):
        point(name)
        note(name)
        return {"done": [name]}

    return run


def chain(**nodes):
    builder = StateGraph(State)
    builder.add_sequence(list(nodes.items()))
    return builder.add_edge(START, next(iter(nodes)))


def fan(node):
    def spread(state):
        return [Send("item", {"index": index, "item": item}) for index, item in enumerate(state["items"])]

    return (
        StateGraph(State)
        .add_node("item", node)
        .add_node("finish", step("finish"))
        .add_conditional_edges(START, spread)
        .add_edge("item", "finish")
    )


plain = chain(ask=ask, finish=step("finish"))
asynchronous = chain(ask=ask_async, finish=step("finish"))
twice = chain(ask_twice=ask_twice, finish=step("finish"))
fanout = fan(ask_item)

inner = chain(prepare=step("prepare"), ask=ask, tidy=step("tidy"))
nested = chain(sub=inner.compile(), finish=step("finish"))
nested_twice = chain(sub=chain(ask_twice=ask_twice).compile(), finish=step("finish"))
deep = chain(outer=chain(sub=inner.compile()).compile(), finish=step("finish"))
lasting = chain(sub=inner.compile(checkpointer=True), finish=step("finish"))
unsaved = chain(sub=inner.compile(checkpointer=False), finish=step("finish"))
nested_async = chain(sub=chain(ask=ask_async).compile(), finish=step("finish"))


def call_subgraph(state):
    (chain(renamed=ask) if cue("rename") else chain(ask=ask)).compile().invoke(state)
    note("carried on")
    return {}


calling = chain(call=call_subgraph)
beside = chain(ask=ask).add_node("slow", step("slow")).add_edge(START, "slow")
thrice = chain(ask_thrice=lambda state: {"done": [gate(f"q{i}", q) for i, q in enumerate(state["items"])]})


def ask_then_redraft(state):
    done = ask(state)
    if draft := cue("redraft-and-raise"):
        cue_path(scratch(), "draft-ask").write_text(json.dumps(draft))
        raise ConnectionError
    return done


retrying = StateGraph(State).add_edge(START, "ask")
retrying.add_node("ask", ask_then_redraft, retry_policy=RetryPolicy(initial_interval=0.01, jitter=False))


def swallow(state):
    with suppress(Exception if cue("swallow") else ()):
        return ask(state)


swallowing = chain(swallow=swallow, finish=step("finish"))


class Count(BaseModel):
    count: int


typed = chain(count=lambda state: note("received", interrupt("How many?", response_schema=Count).count))


def gated_tool(letter):
    @tool(f"tool_{letter}", description="A gated tool.")
    def run() -> str:
        time.sleep(cue(f"delay-{letter}", 0))
        return gate(letter, {"action": f"tool_{letter}"})

    return run


CALLS = [{"name": f"tool_{letter}", "args": {}, "id": letter} for letter in "ab"]
tools = StateGraph(MessagesState).add_edge(START, "model").add_edge("model", "tools")
tools.add_node("model", lambda state: {"messages": [AIMessage("", tool_calls=CALLS)]})
tools.add_node("tools", ToolNode([gated_tool("a"), gated_tool("b")]))


def leave(state):
    return Command(graph=Command.PARENT, goto="finish", update={"done": [gate("ask", state["payload"])]})


leaving = chain(sub=chain(leave=leave).compile()).add_node("finish", step("finish"))


@task
def ask_task(index, item):
    return gate(f"item{index}", item)


@entrypoint()
def functional(state):
    answers = [ask_task(index, item) for index, item in enumerate(state["items"])]
    done = [answer.result() for answer in answers]
    note("finish")
    return done


class Order(TypedDict, total=False):
    amount: int
    payee: str
    done: Annotated[list, operator.add]


def pay(state):
    point("before-pay")
    note("effect", {"amount": state["amount"], "payee": state["payee"]})
    point("after-pay")
    return {"done": ["pay"]}


def orders():
    return (
        StateGraph(Order)
        .add_node("draft", step("draft"))
        .add_node(pay)
        .add_node("pay_large", step("pay_large"))
        .add_node("ship", step("ship"))
        .add_edge(START, "draft")
        .add_conditional_edges("draft", lambda state: "pay_large" if state["amount"] > 1000 else "pay")
        .add_edge("pay", "ship")
        .add_edge("ship", END)
    )


before = orders().compile(interrupt_before=["pay", "pay_large", "ship"])
after = orders().compile(interrupt_after=["draft"])
