"""Getting a graph from whatever a project exports, as langgraph.json allows."""

import inspect
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from reviews.config.errors import ConfigError
from reviews.config.schema import Config
from reviews.runtime.describe import Graph, shape_of
from reviews.runtime.imports import load_object
from reviews.runtime.loop import Loop
from reviews.runtime.shapes import Shape

RUN_CONFIG_KEYS = {"configurable", "metadata", "context", "store", "recursion_limit", "callbacks", "tags"}


@dataclass(slots=True)
class Source:
    """A configured graph. A factory or a context manager is called again for each run."""

    exported: Any
    shape: Shape
    loop: Loop
    run_config: Callable[..., Any] | None = None

    @classmethod
    def load(cls, name: str, config: Config, loop: Loop) -> Self:
        settings = config.graphs[name]
        exported = load_object(settings.path, config)
        if isinstance(exported, StateGraph):
            exported = exported.compile()
        with ExitStack() as stack:
            shape = shape_of(_open(exported, {"configurable": {}}, stack, loop))
        if settings.mode or _is_async_factory(exported):
            shape = shape.model_copy(update={"is_async": settings.mode != "sync"})
        return cls(
            exported, shape, loop, load_object(settings.run_config, config) if settings.run_config else None
        )

    def open(self, config: RunnableConfig, stack: ExitStack) -> Graph:
        return _open(self.exported, config, stack, self.loop)

    def extras(self, config: RunnableConfig, stack: ExitStack) -> dict[str, Any]:
        """What the project's `run_config` adds to a resume."""
        extras = _produce(self.run_config, config, stack, self.loop) if self.run_config else {}
        if not isinstance(extras, dict) or not extras.keys() <= RUN_CONFIG_KEYS:
            raise ConfigError(
                f"run_config must return a dict with keys among {', '.join(sorted(RUN_CONFIG_KEYS))}."
            )
        return extras


def _is_async_factory(exported: Any) -> bool:
    function = inspect.unwrap(exported) if inspect.isfunction(exported) else None
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _open(exported: Any, config: RunnableConfig, stack: ExitStack, loop: Loop) -> Graph:
    found = _produce(exported, config, stack, loop) if callable(exported) else exported
    if isinstance(found, StateGraph):
        return found.compile()
    if not isinstance(found, Pregel):
        raise ConfigError(
            f"It gives a {type(found).__name__}, not a graph, a builder or a function that makes one."
        )
    return found.copy({"checkpointer": None}) if found.checkpointer is False else found


def _produce(function: Callable[..., Any], config: RunnableConfig, stack: ExitStack, loop: Loop) -> Any:
    """Call a project's function, with the config if it takes one, and await or enter what it returns."""
    parameters = inspect.signature(function).parameters.values()
    wanted = [
        p for p in parameters if p.name == "config" or (p.default is p.empty and "VAR" not in p.kind.name)
    ]
    if len(wanted) > 1:
        names = ", ".join(parameter.name for parameter in wanted)
        raise ConfigError(f"Its function takes {names}. It may take no argument, or only the run's config.")
    by_name = wanted and wanted[0].kind is not inspect.Parameter.POSITIONAL_ONLY
    made = function(**{wanted[0].name: config}) if by_name else function(*[config][: len(wanted)])
    if inspect.isawaitable(made):
        made = loop.wait(made)
    if isinstance(made, AbstractAsyncContextManager):
        return stack.enter_context(loop.portal.wrap_async_context_manager(made))
    return stack.enter_context(made) if isinstance(made, AbstractContextManager) else made
