from copy import deepcopy

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from reviews.payloads.choices import Choice
from reviews.payloads.values import Invalid, at
from tests.payloads.support import format_of, sent

CONFIG = {"configurable": {"thread_id": "t"}}
modes = pytest.mark.parametrize("mode", ["batched", "per_call"])


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def pay(amount: int) -> str:
    """Pay."""
    return f"paid {amount}"


def pause(mode, allowed=("approve", "edit", "reject", "respond")):
    call = AIMessage("", tool_calls=[{"name": "pay", "args": {"amount": 10}, "id": "c1"}])
    gate = HumanInTheLoopMiddleware({"pay": {"allowed_decisions": list(allowed)}}, interrupt_mode=mode)
    agent = create_agent(
        Model(messages=iter([call, "Done"])), [pay], middleware=[gate], checkpointer=InMemorySaver()
    )
    [interrupt] = agent.invoke({"messages": ["Pay"]}, CONFIG)["__interrupt__"]
    return agent, interrupt, format_of(interrupt.value, schema=interrupt.response_schema)


def with_amount(format, amount):
    payload = deepcopy(format.question.payload)
    at(payload, format.actions[0].path)["amount"] = amount
    return Choice("edit", payload=payload)


@modes
@pytest.mark.parametrize(
    ("choose", "result", "runs"),
    [
        (lambda format: Choice("approve"), "paid 10", (0,)),
        (lambda format: with_amount(format, 7), "paid 7", (0,)),
        (lambda format: Choice("reject", "Too much."), "with reason: Too much.", ()),
        (lambda format: Choice("answer", answer="Paid by hand."), "Paid by hand.", ()),
    ],
)
def test_the_middleware_does_what_the_verdict_says(mode, choose, result, runs):
    agent, interrupt, format = pause(mode)
    state = agent.invoke(Command(resume={interrupt.id: sent(format, choose(format))}), CONFIG)
    assert result in state["messages"][-2].text
    assert format.approved_actions(format.check(choose(format))) == runs


@modes
@pytest.mark.parametrize("allowed", [("approve",), ("edit", "reject")])
def test_only_the_allowed_decisions_are_offered(mode, allowed):
    assert pause(mode, allowed)[2].offers == allowed


def test_an_edit_per_call_must_fit_the_tools_schema():
    format = pause("per_call")[2]
    with pytest.raises(Invalid, match=r"args\.amount.*integer"):
        format.check(with_amount(format, "ten"))
