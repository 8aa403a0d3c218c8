"""Reading a compiled graph: its shape, and whether it needs an event loop."""

from typing import Any

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph.channels import AnyValue, LastValue
from langgraph.pregel import Pregel

from reviews.runtime.askers import action_names, askers_of
from reviews.runtime.parts import Graph, held, walk
from reviews.runtime.shapes import Shape

SENDS = "__pregel_tasks"
HOOKS = ("wrap_model_call", "wrap_tool_call")


def shape_of(graph: Graph) -> Shape:
    parts = list(walk([graph], held))
    subgraphs = {name: sub for name, sub in graph.get_subgraphs(recurse=True) if isinstance(sub, Pregel)}
    return Shape(
        nodes=frozenset(graph.nodes),
        inner_nodes=frozenset(node for sub in subgraphs.values() for node in sub.nodes),
        channels=frozenset(graph.channels),
        gate_channels=_gate_channels(graph),
        is_async=runs_async(graph),
        needs_context=graph.context_schema is not None,
        needs_store=graph.store is None and any(map(_takes_store, parts)),
        subgraph_breakpoints=tuple(name for name, sub in subgraphs.items() if _gates(sub)),
        askers=askers_of(graph),
        names=action_names(graph),
    )


def runs_async(graph: Graph, *, by_default: bool = False) -> bool:
    """`by_default` decides for a graph that can run either way."""
    parts = list(walk([graph], held))
    if any(map(_is_async_only, parts)):
        return True
    return by_default and not any(_has_only(part, hook, f"a{hook}") for part in parts for hook in HOOKS)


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


def _takes_store(part: Any) -> bool:
    return isinstance(part, Runnable) and "store" in getattr(part, "func_accepts", ())


def _is_async_only(part: Any) -> bool:
    if isinstance(part, BaseTool) and not hasattr(part, "func"):
        # `_run` is abstract, so an async tool written as a class has one that only raises.
        return "NotImplementedError" in getattr(getattr(part._run, "__code__", None), "co_names", ())
    if isinstance(part, Runnable):
        has_async = getattr(part, "afunc", None) or getattr(part, "coroutine", None)
        return bool(has_async) and getattr(part, "func", None) is None
    return any(_has_only(part, f"a{hook}", hook) for hook in HOOKS)


def _has_only(part: Any, hook: str, twin: str) -> bool:
    """Whether it is a middleware with one form of a hook. LangChain raises on calling the other."""
    own = [vars(kind) for kind in type(part).__mro__ if kind.__name__ != "AgentMiddleware"]
    return any(hook in names for names in own) and not any(twin in names for names in own)
