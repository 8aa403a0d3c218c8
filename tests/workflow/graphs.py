"""Graphs in the shapes that teams write, built from the parts in `tests.support.graphs`."""

import asyncio
import operator
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.cache.memory import InMemoryCache
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import CachePolicy, Command, RetryPolicy, interrupt
from pydantic import BaseModel

from tests.support import graphs
from tests.support.graphs import State, chain, cue, fan, gate, note, point, step

SOON = RetryPolicy(initial_interval=0.01, jitter=False)


def asking(index):
    """A node that asks about one of the state's items."""

    def run(state):
        items = state["items"] if isinstance(state, dict) else state.items
        return {"done": [gate(f"q{index}", items[index])]}

    return run


def ask_both(state):
    return {"done": [gate(f"q{index}", item) for index, item in enumerate(state["items"][:2])]}


def lap(state):
    turn = len(state["done"])
    return {"done": [gate(f"q{turn}", state["items"][turn])]}


def laps():
    return chain(lap=lap).add_conditional_edges("lap", lambda state: END if state["done"][1:] else "lap")


def then_finish(builder, *last):
    return builder.add_node("finish", step("finish")).add_edge(list(last), "finish")


def side_by_side(**nodes):
    builder = StateGraph(State)
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(START, name)
    return builder


class Done(BaseModel):
    done: Annotated[list, operator.add] = []


def subgraph(name, node, schema=State):
    return StateGraph(schema, output_schema=Done).add_node(name, node).add_edge(START, name).compile()


one, two = subgraph("one", asking(0)), subgraph("two", asking(1))

# Each of these asks about the first two items, as q0 and q1, and then notes "finish".
looping = chain(lap=lap).add_node("finish", step("finish"))
looping.add_conditional_edges("lap", lambda state: "finish" if state["done"][1:] else "lap")
inner_loop = chain(sub=laps().compile(), finish=step("finish"))
lasting_loop = chain(sub=laps().compile(checkpointer=True), finish=step("finish"))
parallel = then_finish(side_by_side(one=asking(0), two=asking(1)), "one", "two")
parallel_subgraphs = then_finish(side_by_side(left=one, right=two), "left", "right")
inner_parallel = chain(sub=side_by_side(one=asking(0), two=asking(1)).compile(), finish=step("finish"))
deferred = side_by_side(one=asking(0), two=asking(1)).add_node("finish", step("finish"), defer=True)
deferred.add_edge("one", "finish").add_edge("two", "finish")


class Item(State, total=False):
    index: int
    item: Any


def ask_item(state):
    return {"done": [gate(f"q{state['index']}", state["item"])]}


sent_to_subgraphs = fan(subgraph("ask", ask_item, Item))


def call_two(state):
    one.invoke(state)
    (chain(renamed=asking(1)).compile() if cue("rename") else two).invoke(state)
    note("carried on")


def ask_then_call(state):
    asking(0)(state)
    two.invoke(state)


def call_then_ask(state):
    one.invoke(state)
    asking(1)(state)


two_calls = chain(call=call_two, finish=step("finish"))
asks_then_calls = chain(call=ask_then_call, finish=step("finish"))
calls_then_asks = chain(call=call_then_ask, finish=step("finish"))


class Team(MessagesState):
    items: list


@tool(description="Hands the work to a sub-agent.")
def delegate(items: list) -> str:
    return str(laps().compile().invoke({"items": items})["done"])


def plan(state):
    call = {"name": "delegate", "args": {"items": state["items"]}, "id": "1"}
    return {"messages": [AIMessage("", tool_calls=[call])]}


supervisor = StateGraph(Team).add_edge(START, "plan")
supervisor.add_sequence([plan, ("tools", ToolNode([delegate])), ("finish", step("finish"))])

routing = chain(one=lambda state: Command(update=asking(0)(state), goto="two"))
routing.add_node("two", lambda state: Command(update=asking(1)(state), goto="finish"))
routing.add_node("finish", step("finish"))


class Model(Done):
    items: list


@dataclass
class Record:
    items: list
    done: Annotated[list, operator.add] = field(default_factory=list)


def over(schema):
    nodes = [("one", asking(0)), ("two", asking(1)), ("finish", step("finish"))]
    return StateGraph(schema).add_sequence(nodes).add_edge(START, "one")


model_state, record_state = over(Model), over(Record)


@task
def ask_one(index, item):
    return gate(f"q{index}", item)


@task
def ask_through(index, item):
    return ask_one(index, item).result()


@task
def ask_in_one_task(state):
    return ask_both(state)


@task
async def ask_one_async(index, item):
    return gate(f"q{index}", item)


@entrypoint()
def entry_asks(state):
    gate("q0", state["items"][0])
    ask_one(1, state["items"][1]).result()
    step("finish")(state)


@entrypoint()
def nested_tasks(state):
    ask_through(0, state["items"][0]).result()
    ask_through(1, state["items"][1]).result()
    step("finish")(state)


@entrypoint()
def task_asks_twice(state):
    ask_in_one_task(state).result()
    step("finish")(state)


@entrypoint()
async def async_tasks(state):
    await asyncio.gather(*(ask_one_async(index, item) for index, item in enumerate(state["items"])))
    step("finish")(state)


TWO_QUESTIONS = (
    *(
        "looping",
        "inner_loop",
        "lasting_loop",
        "parallel",
        "parallel_subgraphs",
        "inner_parallel",
        "deferred",
    ),
    *("sent_to_subgraphs", "two_calls", "asks_then_calls", "calls_then_asks", "supervisor", "routing"),
    *("model_state", "record_state", "entry_asks", "nested_tasks", "task_asks_twice", "async_tasks"),
)


@task
def slow_task():
    step("slow")(None)
    return "slow's result"


@task
async def slow_task_async():
    return await asyncio.to_thread(slow_task.__wrapped__)


@entrypoint()
def entry_beside_task(state):
    slow = slow_task()
    asking(0)(state)
    note("finish", slow.result())


@entrypoint()
def task_beside_task(state):
    slow = slow_task()
    ask_one(0, state["items"][0]).result()
    note("finish", slow.result())


@entrypoint()
async def gathered_beside_task(state):
    note("finish", (await asyncio.gather(slow_task_async(), ask_one_async(0, state["items"][0])))[0])


tidying = StateGraph(State, output_schema=Done).add_sequence([("one", asking(0)), ("tidy", step("tidy"))])
inner_branches = chain(sub=side_by_side(left=tidying.add_edge(START, "one").compile(), right=two).compile())


def insist(state):
    question = "How many?"
    while not (answer := interrupt(question)).isdigit():
        point(f"after-{answer}")
        question = f"{answer} is no number. How many?"
    note("received", answer)


validating = chain(insist=insist)
echoing = chain(echo=lambda state: note("received", interrupt(state["payload"])))


def ask_deeply(state):
    """LangGraph stores some 250 levels, and as many again inside each object."""
    payload = "end"
    for level in range(1, 1000):
        payload = {"in": payload} if level % 200 else deque([payload])
    note("received", interrupt(payload)["approved"])


bottomless = chain(ask=ask_deeply)


def ask_item_twice(state):
    return {"done": [gate(f"q{state['index']}{part}", {**state["item"], "part": part}) for part in "ab"]}


fan_twice = fan(ask_item_twice)
retried = StateGraph(State).add_edge(START, "sub")
retried.add_node("sub", chain(both=ask_both).compile(), retry_policy=SOON)


@entrypoint(retry_policy=SOON)
def retried_tasks(state):
    return ask_in_one_task(state).result()


def forgive(first):
    def run(state):
        with suppress(ConnectionError):
            first(state)
        return asking(1)(state)

    return chain(forgive=run)


forgiving = forgive(one.invoke)
forgiving_task = forgive(lambda state: ask_one(0, state["items"][0]).result())


async def ask_slowly(state):
    done = asking(0)(state)
    await asyncio.sleep(cue("sleep", 0))
    note("finished slowly")
    return done


racing = side_by_side(one=ask_slowly, two=asking(1))
timed = StateGraph(State).add_node("one", ask_slowly, timeout=2).add_edge(START, "one")


def compensate(state):
    note("compensated")
    point("compensate")
    return Command(goto="finish")


def with_handler(node, handler):
    builder = StateGraph(State).add_node("one", node, error_handler=handler).add_edge(START, "one")
    return builder.add_node("finish", step("finish")).add_edge("one", "finish")


handled = with_handler(asking(0), compensate)
handled_subgraph = with_handler(one, compensate)
handled_beside = with_handler(asking(0), compensate).add_node("two", asking(1)).add_edge(START, "two")
handler_asks = with_handler(step("try"), lambda state: Command(update=asking(0)(state), goto="finish"))


def remembered():
    def decide(state):
        return {"payload": interrupt(state["items"][0])["approved"]}

    builder = StateGraph(State).add_node(decide, cache_policy=CachePolicy()).add_edge(START, "decide")
    builder.add_node("act", lambda state: note("effect") if state["payload"] else None)
    return builder.add_edge("decide", "act").compile(cache=InMemoryCache())


cached = remembered()
cached_subgraph = chain(sub=remembered())
cached_beside = chain(one=asking(0)).add_node("look_up", step("look_up"), cache_policy=CachePolicy())
cached_beside = cached_beside.add_edge(START, "look_up").compile(cache=InMemoryCache())

gated_asker = chain(one=asking(0), two=asking(1), finish=step("finish")).compile(interrupt_before=["two"])
gated_deferred = deferred.compile(interrupt_before=["finish"])
before, after = graphs.before, graphs.after


def act(state):
    note("effect", state["item"])
    point(f"act{state['item']['amount']}")
    return {"done": ["act"]}


def pick(state):
    return {"item": state.get("item") or state["items"][len(state["done"])]}


def acting(**options):
    builder = StateGraph(Item, output_schema=Done).add_sequence([pick, act]).add_edge(START, "pick")
    return builder.compile(**options)


gated = acting(interrupt_before=["act"])


async def call_gated(state):
    await gated.ainvoke(state)


def call_gated_twice(state):
    for item in state["items"]:
        gated.invoke({"item": item})


@entrypoint()
def entry_gated(state):
    gated.invoke(state)
    step("finish")(state)


inner_before = chain(sub=gated, finish=step("finish"))
inner_after = chain(sub=acting(interrupt_after=["pick"]), finish=step("finish"))
inner_last = chain(sub=acting(interrupt_after=["act"]), finish=step("finish"))
inner_lasting = chain(sub=acting(interrupt_before=["act"], checkpointer=True), finish=step("finish"))
inner_deep = chain(outer=chain(sub=gated).compile(), finish=step("finish"))
inner_async = chain(sub=call_gated, finish=step("finish"))
inner_twice = chain(sub=call_gated_twice, finish=step("finish"))
gated_both = inner_before.compile(interrupt_before=["sub"])
sent_gated = fan(act).compile(interrupt_before=["item"])
sent_to_gated = fan(gated)
gate_beside = then_finish(side_by_side(sub=gated, two=asking(1)), "sub", "two")
inner_gate_beside = chain(outer=side_by_side(sub=gated, two=asking(1)).compile(), finish=step("finish"))
asks_then_gated = StateGraph(Item).add_sequence([("two", asking(1)), pick, act]).add_edge(START, "two")
asks_then_gated = chain(sub=asks_then_gated.compile(interrupt_before=["act"]), finish=step("finish"))
gate_beside_slow = then_finish(side_by_side(sub=gated, slow=step("slow")), "sub", "slow")
limited = chain(one=asking(0), **{f"step{n}": step("step") for n in range(4)})


def few_steps():
    return {"recursion_limit": 3}


OTHERS = (
    *(
        "validating",
        "echoing",
        "fan_twice",
        "retried",
        "racing",
        "timed",
        "cached",
        "cached_subgraph",
        "limited",
    ),
    *("entry_beside_task", "task_beside_task", "gathered_beside_task", "bottomless"),
    *(
        "inner_before",
        "inner_after",
        "inner_last",
        "inner_lasting",
        "inner_deep",
        "inner_async",
        "inner_twice",
    ),
    *("entry_gated", "gated_both", "sent_gated", "sent_to_gated", "gate_beside", "inner_gate_beside"),
    *("asks_then_gated", "gate_beside_slow"),
    *("retried_tasks", "forgiving", "forgiving_task"),
    *("cached_beside", "handled", "handled_subgraph", "handled_beside", "handler_asks"),
    *("inner_branches", "gated_asker", "gated_deferred", "before", "after"),
)


def config_of(*names):
    return "".join(
        f'[graphs.{name}]\npath = "tests.workflow.graphs:{name}"\nthread_prefix = "{name}/"\n'
        'format = "verdict"\nbreakpoints = true\n'
        + ('run_config = "tests.workflow.graphs:few_steps"\n' if name == "limited" else "")
        for name in names
    )


CONFIG = config_of(*TWO_QUESTIONS, *OTHERS)
