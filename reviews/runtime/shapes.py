"""Which graph a thread belongs to. LangGraph stores no graph's identity, so it is told by shape."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from reviews.config.schema import GraphConfig
from reviews.payloads.names import alike, words
from reviews.runtime.heads import Head


@dataclass(frozen=True, slots=True)
class Asker:
    """A function of the project that calls `interrupt()`."""

    nodes: tuple[str, ...]  # from the root graph's node in to the one that it runs under
    file: str
    lines: tuple[int, int]
    names_inbox: bool  # it seems to build an Agent Inbox request


class Shape(BaseModel):
    """What can be known of a graph without importing it again."""

    model_config = ConfigDict(frozen=True)

    nodes: frozenset[str]
    inner_nodes: frozenset[str] = frozenset()  # those of its subgraphs
    channels: frozenset[str]
    gate_channels: frozenset[str] = frozenset()  # one of these is ready while a static breakpoint holds
    is_async: bool = False
    needs_context: bool = False
    needs_store: bool = False
    unseen_breakpoints: tuple[str, ...] = ()  # nodes that run a graph with breakpoints, unknown to LangGraph
    askers: tuple[Asker, ...] = ()
    names: frozenset[str] = frozenset()  # what its pauses may call their actions, as far as its code shows
    quiet_nodes: frozenset[str] = frozenset()  # those that never pause, as far as its code shows

    @property
    def all_nodes(self) -> frozenset[str]:
        return self.nodes.union(self.inner_nodes, *(asker.nodes for asker in self.askers))


@dataclass(frozen=True, slots=True)
class Loaded:
    """The last word on a configured graph: its shape, or why it has none."""

    shape: Shape | None = None
    error: str = ""


@dataclass(frozen=True, slots=True)
class Match:
    graph: str = ""
    problem: str = ""
    shape: Shape | None = None


def match(head: Head, graphs: Mapping[str, GraphConfig], loaded: Mapping[str, Loaded]) -> Match:
    """The one graph that can resume this thread. It never picks between two."""
    if not graphs:
        return Match(problem='No graph is configured. Run "pausedesk init", or add one to pausedesk.toml.')
    metadata = head.run_metadata
    claimed = [name for name, graph in graphs.items() if _claims(name, graph, head.thread_id, metadata)]
    open_to_any = [name for name, graph in graphs.items() if not graph.thread_prefix and not graph.metadata]
    nodes = {asked.nodes[0] for asked in head.asked.values() if asked.nodes}
    known = {name: loaded.get(name, Loaded()) for name in claimed or open_to_any}
    # A thread that config claims may hold channels that its graph has since dropped.
    fitting = [name for name, graph in known.items() if _fits(graph, nodes, () if claimed else head.channels)]
    unloaded = [_load_problem(name, graph) for name, graph in known.items() if not graph.shape]
    for name in () if claimed else sorted(graphs.keys() - open_to_any):
        # A slip in one graph's claim must not leave its threads to another's code and rules.
        if _fits(loaded.get(name, Loaded()), nodes, head.channels) and (
            not (fitting or unloaded) or _nearly_claims(name, graphs[name], head.thread_id, metadata)
        ):
            return Match(
                problem=f"This thread fits the graph {name}, but not its thread_prefix or metadata. In "
                "pausedesk.toml, correct those, or give the thread's own graph a thread_prefix or metadata."
            )
    if len(fitting) > 1:
        return Match(
            problem=f"This thread fits the graphs {' and '.join(fitting)}. "
            "Tell them apart with thread_prefix or metadata in pausedesk.toml."
        )
    if fitting:
        return Match(fitting[0], _load_problem(fitting[0], known[fitting[0]]), known[fitting[0]].shape)
    if len(claimed) == 1:
        missing = f"The graph {claimed[0]} has no node named {' or '.join(sorted(nodes))}. Was it renamed?"
        return Match(claimed[0], unloaded[0] if unloaded else missing)
    no_fit = (
        "No loaded graph has this thread's nodes and state keys. Add its graph to pausedesk.toml, "
        "or claim the thread with thread_prefix or metadata if the graph has changed since it paused."
    )
    return Match(problem=" ".join(unloaded) or no_fit)


def _fits(graph: Loaded, nodes: set[str], channels: Iterable[str]) -> bool:
    return bool(graph.shape and nodes <= graph.shape.nodes and graph.shape.channels.issuperset(channels))


def _nearly_claims(name: str, graph: GraphConfig, thread_id: str, metadata: Mapping[str, object]) -> bool:
    prefix = words(graph.thread_prefix)
    return metadata.get("graph_id") == name or (
        alike(" ".join(prefix), " ".join(words(thread_id)[: len(prefix)]))
        and all(
            any(alike(key, had) and alike(str(value), str(metadata[had])) for had in metadata)
            for key, value in graph.metadata.items()
        )
    )


def _claims(name: str, graph: GraphConfig, thread_id: str, metadata: Mapping[str, object]) -> bool:
    if not graph.thread_prefix and not graph.metadata:
        return metadata.get("graph_id") == name
    return thread_id.startswith(graph.thread_prefix) and graph.metadata.items() <= metadata.items()


def _load_problem(name: str, graph: Loaded) -> str:
    if graph.error:
        return f"The graph {name} could not be loaded. An operator can see why under Operations."
    return "" if graph.shape else f"No worker has loaded the graph {name} yet."
