"""Reading a compiled graph: its shape, and whether it needs an event loop."""

import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.channels import AnyValue, LastValue
from langgraph.pregel import Pregel

from reviews.runtime.shapes import Shape

Graph = Pregel[Any, Any, Any, Any]
SENDS = "__pregel_tasks"
# Attributes through which runnables hold one another.
LINKS = ("func", "afunc", "coroutine", "bound", "steps", "tools_by_name", "_wrap_tool_call", "__self__")


def shape_of(graph: Graph) -> Shape:
    parts = list(_parts(graph))
    subgraphs = graph.get_subgraphs(recurse=True)
    files = {part.__code__.co_filename for part in parts if inspect.isfunction(part)}
    return Shape(
        nodes=frozenset(graph.nodes),
        channels=frozenset(graph.channels),
        gate_channels=_gate_channels(graph),
        is_async=any(map(_is_async_only, parts)),
        needs_context=graph.context_schema is not None,
        subgraph_breakpoints=tuple(
            name for name, sub in subgraphs if isinstance(sub, Pregel) and _gates(sub)
        ),
        files=tuple(
            sorted(file for file in files if "site-packages" not in file and not file.startswith("<"))
        ),
    )


def keys_without_reducer(graph: Graph) -> list[str]:
    return [key for key, channel in graph.channels.items() if isinstance(channel, LastValue | AnyValue)]


def missing_node(graph: Graph, nodes: tuple[str, ...]) -> str:
    """The first node on the way to an interrupt that is gone, as far as subgraphs are plain nodes."""
    for name in nodes:
        if name not in graph.nodes:
            return name
        if not isinstance(inner := graph.nodes[name].bound, Pregel):
            break
        graph = inner
    return ""


def _gates(graph: Graph) -> bool:
    return bool(graph.interrupt_before_nodes or graph.interrupt_after_nodes)


def _gate_channels(graph: Graph) -> frozenset[str]:
    if not _gates(graph):
        return frozenset()
    before = graph.interrupt_before_nodes
    gated = graph.nodes if graph.interrupt_after_nodes or before == "*" else before
    return frozenset((SENDS, *(trigger for name in gated for trigger in graph.nodes[name].triggers)))


def _parts(graph: Graph) -> Iterator[Any]:
    """The nodes, routers, tools, middleware and subgraphs that a graph holds, and their functions."""
    seen: dict[int, Any] = {}
    stack: list[Any] = [graph]
    while stack:
        if id(part := stack.pop()) not in seen:
            seen[id(part)] = part
            yield part
            stack += _inside(part)


def _inside(part: Any) -> list[Any]:
    if isinstance(part, Pregel):
        branches = getattr(getattr(part, "builder", None), "branches", {})
        routers = [branch.path for named in branches.values() for branch in named.values()]
        return [*routers, *(inner for node in part.nodes.values() for inner in (node.bound, *node.subgraphs))]
    if isinstance(part, list | tuple | dict):
        return list(part.values() if isinstance(part, dict) else part)
    if inspect.isfunction(part):
        # An agent's middleware is reachable only through the closures that LangChain builds.
        cells = inspect.getclosurevars(part).nonlocals if part.__module__.startswith("langchain.") else {}
        return [*cells.values(), getattr(part, "__wrapped__", None)]
    if isinstance(part, Runnable | partial) or inspect.ismethod(part):
        return [getattr(part, link, None) for link in LINKS]
    return []


def _is_async_only(part: Any) -> bool:
    if isinstance(part, Runnable):
        has_async = getattr(part, "afunc", None) or getattr(part, "coroutine", None)
        return bool(has_async) and getattr(part, "func", None) is None
    defined = {
        name for kind in type(part).__mro__ if kind.__name__ != "AgentMiddleware" for name in vars(kind)
    }
    return any(
        f"a{hook}" in defined and hook not in defined for hook in ("wrap_model_call", "wrap_tool_call")
    )
