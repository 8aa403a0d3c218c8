"""Getting a graph from whatever a project exports, as langgraph.json allows."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from reviews.config.errors import ConfigError
from reviews.config.schema import Config
from reviews.runtime.describe import runs_async, shape_of
from reviews.runtime.imports import load_module, load_object
from reviews.runtime.loop import Loop
from reviews.runtime.parts import Graph
from reviews.runtime.project import SCRIPTS
from reviews.runtime.shapes import Shape

RUN_CONFIG_KEYS = {"configurable", "metadata", "context", "store", "recursion_limit", "callbacks", "tags"}
SAVER_NAMES = ("checkpointer", "saver", "checkpoint_saver", "memory")


@dataclass(frozen=True, slots=True)
class Offer:
    """What a project's function may ask for by its parameters."""

    config: RunnableConfig
    context: Any = None
    store: Any = None
    is_run: bool = True


@dataclass(slots=True)
class Source:
    """A configured graph. A factory or a context manager is called again for each run."""

    exported: Any
    loop: Loop
    mode: str | None
    run_config: Callable[..., Any] | None
    shape: Shape = field(init=False)

    @classmethod
    def load(cls, name: str, config: Config, loop: Loop) -> Self:
        settings = config.graphs[name]
        exported = load_object(settings.path, config)
        SCRIPTS.__modules__.append(load_module(settings.path, config))
        run_config = load_object(settings.run_config, config) if settings.run_config else None
        if settings.run_config and not callable(run_config):
            raise ConfigError(f"Its run_config, {settings.run_config}, is not a function.")
        source = cls(
            exported.compile() if isinstance(exported, StateGraph) else exported,
            loop,
            settings.mode,
            run_config,
        )
        with ExitStack() as stack:
            graph = source.open(source._offer_without_thread(stack), stack)
            source.shape = shape_of(graph).model_copy(update={"is_async": source._runs_async(graph)})
        return source

    def open(self, offer: Offer, stack: ExitStack) -> Graph:
        found = self._produce(self.exported, offer, stack) if callable(self.exported) else self.exported
        if isinstance(found, StateGraph):
            return found.compile()
        if not isinstance(found, Pregel):
            raise ConfigError(f"It gives a value of type {type(found).__name__}, not a graph or a builder.")
        return found.copy({"checkpointer": None}) if isinstance(found.checkpointer, bool) else found

    def is_async(self, graph: Graph) -> bool:
        """A factory may give one run async tools, and another none."""
        return self._runs_async(graph) if callable(self.exported) else self.shape.is_async

    def extras(self, config: RunnableConfig, stack: ExitStack) -> dict[str, Any]:
        """What the project's `run_config` adds to a resume."""
        extras = self._produce(self.run_config, Offer(config), stack) if self.run_config else {}
        if not isinstance(extras, Mapping) or not extras.keys() <= RUN_CONFIG_KEYS:
            raise ConfigError(
                f"run_config must return a dict with keys among {', '.join(sorted(RUN_CONFIG_KEYS))}."
            )
        return dict(extras)

    def _offer_without_thread(self, stack: ExitStack) -> Offer:
        """A factory may need what `run_config` gives, and `run_config` may need a thread."""
        extras: dict[str, Any] = {}
        if callable(self.exported):
            with suppress(LookupError):
                extras = self.extras({"configurable": {}, "metadata": {}}, stack)
        config = RunnableConfig(configurable=extras.get("configurable", {}), metadata={})
        return Offer(config, extras.get("context"), extras.get("store"), is_run=False)

    def _runs_async(self, graph: Graph) -> bool:
        if self.mode:
            return self.mode == "async"
        function = inspect.unwrap(self.exported) if callable(self.exported) else None
        is_async_factory = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
        return runs_async(graph, by_default=is_async_factory)

    def _produce(self, function: Callable[..., Any], offer: Offer, stack: ExitStack) -> Any:
        """Call a project's function, and await or enter what it returns."""
        arguments = _arguments(function, offer)
        made = function(*arguments.args, **arguments.kwargs)
        if inspect.isawaitable(made):
            made = self.loop.wait(made)
        if isinstance(made, AbstractAsyncContextManager):
            return stack.enter_context(self.loop.portal.wrap_async_context_manager(made))
        return stack.enter_context(made) if isinstance(made, AbstractContextManager) else made


def _arguments(function: Callable[..., Any], offer: Offer) -> inspect.BoundArguments:
    arguments, unknown = inspect.signature(function).bind_partial(), []
    given = arguments.arguments
    for name, parameter in arguments.signature.parameters.items():
        is_needed = parameter.default is parameter.empty and "VAR" not in parameter.kind.name
        hint = str(parameter.annotation)
        if "RunnableConfig" in hint or (name == "config" and (is_needed or _may_be_a_dict(parameter))):
            given[name] = offer.config
        elif "ServerRuntime" in hint or (name == "runtime" and is_needed):
            given[name] = _server_runtime(offer)
        elif name == "store" and (is_needed or offer.store is not None):
            given[name] = offer.store
        elif is_needed and name in SAVER_NAMES:
            given[name] = InMemorySaver()  # never used: each run brings the real one
        elif is_needed:
            unknown.append(name)
    if len(unknown) > 1 or (unknown and any(value is offer.config for value in given.values())):
        raise ConfigError(
            f"Its function needs {', '.join(unknown)}. Pausedesk can pass config, checkpointer, store and "
            "runtime: name a function that needs no more than those."
        )
    given.update(dict.fromkeys(unknown, offer.config))
    return arguments


def _may_be_a_dict(parameter: inspect.Parameter) -> bool:
    """An optional `config: Settings | None` is the project's own settings, and keeps its default."""
    hint = str(parameter.annotation).lower()
    return parameter.annotation is parameter.empty or any(word in hint for word in ("dict", "mapping", "any"))


def _server_runtime(offer: Offer) -> Any:
    """What LangGraph's server gives a factory, less the user."""
    from langgraph_sdk.runtime import _ExecutionRuntime, _ReadRuntime

    if offer.is_run:
        return _ExecutionRuntime(
            access_context="threads.create_run", store=offer.store, context=offer.context
        )
    return _ReadRuntime(access_context="assistants.read", store=offer.store)
