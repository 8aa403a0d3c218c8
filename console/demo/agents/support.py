"""A LangChain agent behind HumanInTheLoopMiddleware. It knows nothing of Pausedesk."""

import re
from typing import Any, Self

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from console.demo.agents import world

TICKET = re.compile(r"From (\S+): .*?(\d{6}).*?(\d+\.\d\d) EUR")


class ScriptedModel(BaseChatModel):
    """Asks for the refund in the ticket, then reports what its tools said."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *tools: Any, **options: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *arguments: Any, **options: Any) -> ChatResult:
        results = [message.text for message in messages if isinstance(message, ToolMessage)]
        reply = AIMessage(" ".join(results)) if results else _plan(messages[0].text)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def _plan(ticket: str) -> AIMessage:
    ((customer, order, amount),) = TICKET.findall(ticket)
    calls = {"refund_order": {"order": order, "amount": amount, "currency": "EUR"}}
    if "by email" in ticket:
        calls["send_email"] = {"to": customer, "body": f"We have refunded {amount} EUR for order {order}."}
    tool_calls = [{"name": name, "args": args, "id": f"{name}-{order}"} for name, args in calls.items()]
    return AIMessage("The order is within the 30 days for a refund.", tool_calls=tool_calls)


def refund_order(order: str, amount: str, currency: str) -> str:
    """Refund an order to the card that paid for it."""
    details = {"order": order, "amount": amount, "currency": currency}
    world.record(f"Refunded {amount} {currency} for order {order}.", details)
    return f"Order {order} is refunded."


def send_email(to: str, body: str) -> str:
    """Write to the customer."""
    world.record(f"Sent a confirmation to {to}.", {"to": to, "body": body})
    return "The customer has been told."


approval: Any = HumanInTheLoopMiddleware(
    {
        "refund_order": {
            "allowed_decisions": ["approve", "edit", "reject"],
            "description": "The money goes back to the card that paid.",
        },
        "send_email": {
            "allowed_decisions": ["approve", "edit", "reject"],
            "description": "The customer asked for a confirmation.",
        },
    }
)
graph = create_agent(ScriptedModel(), [refund_order, send_email], middleware=[approval])
