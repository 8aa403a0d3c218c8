"""Walking through what a compiled graph holds: nodes, routers, tools, middleware and subgraphs."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.pregel import Pregel

Graph = Pregel[Any, Any, Any, Any]
Inside = Callable[[Any], Iterable[Any]]
# Attributes through which runnables hold one another.
LINKS = (
    *("func", "afunc", "coroutine", "bound", "steps", "steps__", "runnable", "fallbacks", "branches"),
    *("default", "tools_by_name", "_wrap_tool_call", "__self__", "__func__"),
)


def walk(start: Iterable[Any], inside: Inside) -> Iterator[Any]:
    seen: dict[int, Any] = {}
    stack = list(start)
    while stack:
        if id(part := stack.pop()) not in seen:
            seen[id(part)] = part
            yield part
            stack += inside(part)


def held(part: Any) -> list[Any]:
    if isinstance(part, Pregel):
        return [inner for name in part.nodes for inner in of_node(part, name)]
    if isinstance(part, list | tuple | dict):
        return list(part.values() if isinstance(part, dict) else part)
    if inspect.isfunction(part):
        # An agent's middleware is reachable only through the closures that LangChain builds.
        is_langchains = part.__globals__.get("__name__", "").startswith("langchain.")
        return [*(closure(part) if is_langchains else ()), getattr(part, "__wrapped__", None)]
    if isinstance(part, Runnable | partial) or inspect.ismethod(part):
        return [getattr(part, link, None) for link in LINKS]
    return []


def of_node(graph: Graph, name: str) -> list[Any]:
    node, branches = graph.nodes[name], getattr(getattr(graph, "builder", None), "branches", {})
    return [node.bound, *node.subgraphs, *(branch.path for branch in branches.get(name, {}).values())]


def closure(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that was never set
            yield cell.cell_contents
