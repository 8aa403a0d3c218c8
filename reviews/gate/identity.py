"""What makes two calls the same call: the thread, the function's name and its arguments."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any, get_args

_named: dict[str, CodeType] = {}


def default_name(function: Callable[..., Any]) -> str:
    """The file's name and the function's. The module's name would differ between application and worker."""
    code = inspect.unwrap(function).__code__
    path = Path(code.co_filename)
    name = f"{path.parent.name if path.stem == '__init__' else path.stem}.{function.__qualname__}"
    other = _named.setdefault(name, code)
    if other.co_filename != code.co_filename and other != code:
        raise ValueError(
            f"Two @once functions are named {name}, in {other.co_filename} and {code.co_filename}. "
            "Give one a name of its own: @once(name=...)."
        )
    return name


class Parameters:
    """Tells a function's arguments from what LangGraph injects, which differs on every run."""

    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._function = function
        self._signature = inspect.signature(function)
        self._ignore = {ignore} if isinstance(ignore, str) else set(ignore)
        if unknown := sorted(self._ignore - self._signature.parameters.keys()):
            raise TypeError(f"{function.__name__} has no parameter {', '.join(unknown)} to ignore.")

    def arguments(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self._function.__name__}(): {error}") from None
        bound.apply_defaults()
        return {
            name: value
            for name, value in bound.arguments.items()
            if name not in self._left_out and not _is_context(name, value)
        }

    @cached_property
    def _left_out(self) -> set[str]:
        parameters = self._signature.parameters.values()
        return self._ignore | {each.name for each in parameters if self._marks_context(each.annotation)}

    def _marks_context(self, annotation: object) -> bool:
        from langchain_core.tools import InjectedToolCallId
        from langgraph.prebuilt import InjectedState, InjectedStore

        if isinstance(annotation, str):
            # One at a time: typing.get_type_hints() gives nothing if any name is for type checkers only.
            try:
                annotation = eval(annotation, inspect.unwrap(self._function).__globals__)
            except (NameError, AttributeError):
                return False
        kinds = (InjectedToolCallId, InjectedState, InjectedStore)
        # InjectedState("amount") is a value that the function acts on, so it stays an argument.
        return any(
            mark in kinds or (isinstance(mark, kinds) and getattr(mark, "field", None) is None)
            for mark in get_args(annotation)[1:]
        )


def _is_context(name: str, value: object) -> bool:
    from langchain_core.callbacks import BaseCallbackManager
    from langgraph.prebuilt import ToolRuntime
    from langgraph.runtime import Runtime
    from langgraph.store.base import BaseStore

    if isinstance(value, Mapping):
        # A run's config holds LangGraph's functions. Data of the same shape, as a model can write, cannot.
        configurable = value.get("configurable")
        return isinstance(configurable, Mapping) and any(map(callable, configurable.values()))
    return isinstance(value, Runtime | ToolRuntime | BaseStore | BaseCallbackManager) or (
        name == "writer" and callable(value)
    )
