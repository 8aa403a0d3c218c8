"""LangChain's real agents, on a scripted model."""

from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    before_model,
    wrap_model_call,
    wrap_tool_call,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool, tool

from .books import note


class Model(BaseChatModel):
    """Pays each amount in the user's message, and then notes what the tools said."""

    _llm_type = property(lambda self: "scripted")

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        said = [message.text for message in messages if isinstance(message, ToolMessage)]
        amounts = [] if said else messages[0].text.split()
        calls = [{"name": "pay", "args": {"amount": int(n)}, "id": f"call-{n}"} for n in amounts]
        if said:
            note(said)
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


@tool
def pay(amount: int) -> str:
    """Pay."""
    note(amount)
    return f"paid {amount}"


@tool("pay")
async def pay_async(amount: int) -> str:
    """Pay."""
    return pay.func(amount)


class PayAsync(BaseTool):
    name: str = "pay"
    description: str = "Pay."

    def _run(self, amount: int):
        raise NotImplementedError

    async def _arun(self, amount: int):
        return pay.func(amount)


@wrap_tool_call
def around_tool(request, handler):
    return handler(request)


@wrap_tool_call
async def around_tool_async(request, handler):
    return await handler(request)


@wrap_model_call
def around_model(request, handler):
    return handler(request)


@wrap_model_call
async def around_model_async(request, handler):
    return await handler(request)


@before_model
async def before_model_async(state, runtime):
    return None


def agent(tool=pay, *middleware, mode="batched"):
    gate = HumanInTheLoopMiddleware({"pay": True}, interrupt_mode=mode)
    return create_agent(Model(), [tool], middleware=[gate, *middleware])


batched, async_batched = agent(), agent(pay_async)
per_call, async_per_call = agent(mode="per_call"), agent(pay_async, mode="per_call")
async_tool_class = agent(PayAsync())
async_tool_hook = agent(pay, around_tool_async, mode="per_call")
async_model_hook = agent(pay, around_model_async)
async_node_hook = agent(pay, before_model_async)
sync_hooks = agent(pay, around_tool, around_model, mode="per_call")


async def sync_hooks_from_a_coroutine():
    return sync_hooks
