"""Gated tools, several to a ToolNode, where LangGraph alone would hand out answers by arrival."""

import asyncio
import itertools
import time
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.graph import MessagesState
from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime
from langgraph.types import Command, interrupt

from reviews.gate import once, review
from tests.gate.graphs import THREAD, answer, graph_of, pause_of, verdict_on

pytestmark = pytest.mark.usefixtures("database")


class State(MessagesState):
    account: str


def calling(name, *payees):
    calls = [{"name": name, "args": {"payee": payee}, "id": f"call-{payee}"} for payee in payees]
    return {"messages": [AIMessage("", tool_calls=calls)], "account": "main"}


def replies(output):
    return [message.content for message in output["messages"][1:]]


def arriving_in_turns():
    """Wrappers that make a different call arrive first on each run."""
    arrivals = itertools.count()

    def delay(request):
        return 0.02 * ((next(arrivals) // 3 + "abc".index(request.tool_call["args"]["payee"])) % 3)

    def wrap(request, execute):
        time.sleep(delay(request))
        return execute(request)

    async def awrap(request, execute):
        await asyncio.sleep(delay(request))
        return await execute(request)

    return {"wrap_tool_call": wrap, "awrap_tool_call": awrap}


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_each_call_takes_only_its_own_verdict(mode):
    paid, asked = [], []

    def pay(payee: str):
        """Pay someone."""
        paid.append(payee)
        return f"paid {payee}"

    async def apay(payee: str):
        """Pay someone."""
        await asyncio.sleep(0.15)
        return pay(payee)

    gated = tool("pay")(once(approval=True, name="pay")(pay if mode == "sync" else apay))
    graph = graph_of(ToolNode([gated], **arriving_in_turns()), state=State)

    def invoke(value):
        return graph.invoke(value, THREAD) if mode == "sync" else asyncio.run(graph.ainvoke(value, THREAD))

    output = invoke(calling("pay", "a", "b", "c"))
    for _ in range(3):
        asked.append(pause_of(output).value["payload"]["payee"])
        output = invoke(answer(output, "reject" if asked[-1] == "b" else "approve", notes="Not b."))
        assert paid == [payee for payee in asked if payee != "b"]
    assert replies(output) == [
        "paid a",
        "A reviewer rejected pay, so it was not done. Notes: Not b.",
        "paid c",
    ]


def test_an_edit_reaches_the_call_that_it_was_made_for(saver):
    @tool
    def pay(payee: str):
        """Pay someone."""
        return review("pay", {"payee": payee}).payload["payee"]

    graph = graph_of(ToolNode([pay], **arriving_in_turns()), saver, State)
    output = graph.invoke(calling("pay", "a", "b", "c"), THREAD)
    for edited in "bca":
        output = graph.invoke(answer(output, edit={"payee": edited}), THREAD)
    assert replies(output) == ["b", "c", "a"]


def test_a_tool_outlives_a_malformed_answer_and_can_ask_again_in_other_ways(saver):
    @tool
    def pay(payee: str):
        """Pay someone."""
        return f"{review('pay', payee).verdict} {review('pay', payee).verdict} {interrupt('Reference?')}"

    graph = graph_of(ToolNode([pay]), saver, State)
    output = graph.invoke(calling("pay", "a"), THREAD)
    output = graph.invoke(Command(resume={pause_of(output).id: "yes"}), THREAD)
    output = graph.invoke(answer(output), THREAD)
    output = graph.invoke(answer(output, "reject"), THREAD)
    output = graph.invoke(Command(resume={pause_of(output).id: "R1"}), THREAD)
    assert replies(output) == ["approve reject R1"]


def test_injected_arguments_survive_and_only_data_is_reviewed():
    @tool(response_format="content_and_artifact")
    @once(approval=True)
    def pay(
        payee: str,
        account: Annotated[str, InjectedState("account")],
        state: Annotated[dict, InjectedState],
        call_id: "Annotated[str, InjectedToolCallId]",
        runtime: ToolRuntime,
        config: RunnableConfig,
    ):
        """Pay someone."""
        return (
            f"{account} {len(state)} {call_id} {runtime.tool_call_id} {config['configurable']['thread_id']}",
            1,
        )

    assert (pay.name, pay.description, list(pay.args)) == ("pay", "Pay someone.", ["payee"])
    graph = graph_of(ToolNode([pay]), state=State)
    pause = pause_of(graph.invoke(calling("pay", "a"), THREAD))
    assert pause.value["payload"] == {"payee": "a", "account": "main"}
    assert replies(graph.invoke(Command(resume=verdict_on(pause)), THREAD)) == ["main 2 call-a call-a t"]
    assert replies(graph.invoke(calling("pay", "a"), THREAD))[-1] == "main 2 call-a call-a t"


def test_the_wrong_order_of_decorators_is_refused():
    with pytest.raises(TypeError, match="below @tool"):
        once(tool("pay", description="Pay someone.")(lambda payee: None))


def test_a_recorded_reply_answers_the_call_that_repeats_it():
    @tool
    @once
    def pay(payee: str, runtime: ToolRuntime):
        """Pay someone."""
        reply = ToolMessage(f"paid in {runtime.tool_call_id}", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [reply]})

    graph = graph_of(ToolNode([pay]), state=State)
    graph.invoke(calling("pay", "a"), THREAD)
    again = calling("pay", "a")
    again["messages"][0].tool_calls[0]["id"] = "later"
    reply = graph.invoke(again, THREAD)["messages"][-1]
    assert (reply.content, reply.tool_call_id) == ("paid in call-a", "later")
