"""What makes two calls the same call: the thread, the function's name and its arguments."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any, get_args

_VARIADIC = [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]
_named: dict[str, CodeType] = {}


def default_name(function: Callable[..., Any]) -> str:
    """The file's name and the function's. The module's name would differ between application and worker."""
    function = inspect.unwrap(function)
    if _hides_another(function):
        raise TypeError(
            f"@once was given {function.__qualname__}, which hides the name and parameters of the function "
            "that it wraps. Use functools.wraps in that decorator, or put @once below it."
        )
    code = function.__code__
    path = Path(code.co_filename)
    name = f"{path.parent.name if path.stem == '__init__' else path.stem}.{function.__qualname__}"
    other = _named.setdefault(name, code)
    # Other code under the same name in the same file is a reload, unless it is a lambda.
    if other != code and (other.co_filename != code.co_filename or code.co_name == "<lambda>"):
        places = " and ".join(f"{each.co_filename}:{each.co_firstlineno}" for each in (other, code))
        raise ValueError(
            f"Two @once functions are named {name}, in {places}. Give one a name of its own: @once(name=...)."
        )
    return name


def _hides_another(function: Callable[..., Any]) -> bool:
    """A decorator's bare `wrapper(*args, **kwargs)`, which has one name whatever it wraps."""
    kinds = [each.kind for each in inspect.signature(function).parameters.values()]
    return kinds == _VARIADIC and any(map(inspect.isfunction, _closure(function)))


def _closure(function: Callable[..., Any]) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # Not assigned yet.
            yield cell.cell_contents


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

    def default(self, name: str) -> object:
        """What the parameter holds when the caller leaves it out, or `inspect.Parameter.empty`."""
        parameter = self._signature.parameters[name]
        if parameter.kind in _VARIADIC:
            return {} if parameter.kind is parameter.VAR_KEYWORD else ()
        return parameter.default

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
