"""How a rejection or a recorded result reaches the model that called a tool."""

from uuid import uuid4

from langchain_core.messages import ToolMessage
from langgraph.prebuilt.tool_node import ToolInvocationError
from langgraph.types import Command

from reviews.gate.errors import Rejected


class ToolRejected(Rejected, ToolInvocationError):
    """By default a ToolNode turns only this kind of error into a message; any other fails the run."""


def readdress(result: object, first_call_id: str | None, call_id: str) -> None:
    """A recorded reply names the tool call that it first answered. The model now waits on another."""
    if isinstance(result, ToolMessage) and result.tool_call_id == first_call_id != call_id:
        # Under its old id, the reply would replace the first one in the conversation.
        result.tool_call_id, result.id = call_id, str(uuid4())
    elif isinstance(result, Command):
        readdress(result.update, first_call_id, call_id)
    elif isinstance(result, dict | list):
        for part in result.values() if isinstance(result, dict) else result:
            readdress(part, first_call_id, call_id)
