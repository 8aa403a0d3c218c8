"""Reading a compiled graph: its shape, and whether it needs an event loop."""

from typing import Any

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph.channels import AnyValue, LastValue
from langgraph.pregel import Pregel

from reviews.runtime.askers import action_names, askers_of, graphs_run_by, never_asks
from reviews.runtime.parts import Graph, held, walk
from reviews.runtime.shapes import Shape

SENDS = "__pregel_tasks"
HOOKS = ("wrap_model_call", "wrap_tool_call")


def shape_of(graph: Graph) -> Shape:
    parts = list(walk([graph], held))
    subgraphs = _subgraphs(graph)
    return Shape(
        nodes=frozenset(graph.nodes),
        inner_nodes=frozenset(node for sub in subgraphs for node in sub.nodes),
        channels=frozenset(graph.channels),
        gate_channels=_gate_channels(graph),
        is_async=runs_async(graph),
        needs_context=graph.context_schema is not None,
        needs_store=graph.store is None and any(map(_takes_store, parts)),
        unseen_breakpoints=tuple(sorted(_unseen_breakpoints([graph, *subgraphs]))),
        askers=askers_of(graph),
        names=action_names(graph),
        quiet_nodes=_quiet_nodes([graph, *subgraphs]),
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


def gated_subgraphs(graph: Graph) -> dict[str, Graph]:
    """By node, the subgraphs that have a static breakpoint at any depth."""
    return {name: sub for name, sub in graph.get_subgraphs() if isinstance(sub, Pregel) and _has_gates(sub)}


def _subgraphs(graph: Graph) -> list[Graph]:
    return [sub for _, sub in graph.get_subgraphs(recurse=True) if isinstance(sub, Pregel)]


def _quiet_nodes(graphs: list[Graph]) -> frozenset[str]:
    """A pause at a static breakpoint belongs to the node that runs next."""
    may_pause: set[str] = set()
    for graph in graphs:
        before, after = graph.interrupt_before_nodes, graph.interrupt_after_nodes
        quiet = set() if "*" in (before, after) else set(never_asks(graph)).difference(before)
        may_pause |= graph.nodes.keys() - (quiet.intersection(after) if after else quiet)
    return frozenset(node for graph in graphs for node in graph.nodes) - may_pause


def _has_gates(graph: Graph) -> bool:
    return any(g.interrupt_before_nodes or g.interrupt_after_nodes for g in (graph, *_subgraphs(graph)))


def _unseen_breakpoints(graphs: list[Graph]) -> set[str]:
    """LangGraph knows of one subgraph a node, and of none that a tool or a task runs."""
    run = ((graph, name, sub) for graph in graphs for name, sub in graphs_run_by(graph))
    return {name for graph, name, sub in run if sub not in graph.nodes[name].subgraphs and _has_gates(sub)}


def _gate_channels(graph: Graph) -> frozenset[str]:
    before = graph.interrupt_before_nodes
    gated = (
        [*graph.nodes] if graph.interrupt_after_nodes or before == "*" else [*before, *gated_subgraphs(graph)]
    )
    triggers = (trigger for name in gated for trigger in graph.nodes[name].triggers)
    return frozenset((SENDS, *triggers) if gated else ())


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
