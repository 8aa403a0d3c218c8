"""Agents behind LangChain's real middleware, with a scripted model."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

from tests.support.graphs import cue, note


class Scripted(BaseChatModel):
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        calls = [{"name": "pay", "args": {"amount": 40}, "id": "call-1"}] if len(messages) == 1 else []
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


@tool("pay")
def pay(amount: int) -> str:
    """Pay an invoice."""
    note("effect", amount)
    return "Paid."


@tool("pay")
async def pay_async(amount: int) -> str:
    """Pay an invoice."""
    return pay.func(amount)


def agent(mode, paying):
    gated = {"pay": {"allowed_decisions": ["approve", "reject"], "when": lambda request: not cue("ungated")}}
    return create_agent(
        Scripted(), [paying], middleware=[HumanInTheLoopMiddleware(gated, interrupt_mode=mode)]
    )


batched, batched_async = agent("batched", pay), agent("batched", pay_async)
per_call, per_call_async = agent("per_call", pay), agent("per_call", pay_async)
