"""How a rejection reaches the model that called a gated tool."""

from langgraph.prebuilt.tool_node import ToolInvocationError

from reviews.gate.errors import Rejected


class ToolRejected(Rejected, ToolInvocationError):
    """By default a ToolNode turns only this kind of error into a message; any other fails the run."""
