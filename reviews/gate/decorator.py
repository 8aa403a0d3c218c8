"""`@once`. The work is imported on the first call, so that importing the package stays cheap."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, Unpack, cast, overload

from reviews.gate.identity import Parameters, default_name
from reviews.gate.reviewing import Wording, refuse_unknown

P = ParamSpec("P")
R = TypeVar("R")
Errors = type[Exception] | tuple[type[Exception], ...]


class Settings(Wording, total=False):
    approval: bool
    name: str
    key: Callable[..., object]
    ignore: Collection[str]
    not_run_on: Errors
    wait: float


@dataclass(frozen=True)
class Effect:
    """A decorated function and its settings."""

    function: Callable[..., Any]
    name: str
    action: str
    parameters: Parameters
    approval: bool
    key: Callable[..., object] | None
    not_run_on: Errors
    wait: float
    wording: dict[str, object]


@overload
def once(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def once(**settings: Unpack[Settings]) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def once(function: Callable[..., Any] | None = None, /, **settings: Unpack[Settings]) -> Any:
    """Run a side effect once per thread and arguments. A repeat returns the recorded result.

    approval    pause for review first, and run only with the approved arguments
    name        what calls are recorded under; its part after the last dot is the action
    key         a function of the same arguments, whose result tells equal calls apart
    ignore      parameters that are no part of the call, such as a client or `self`
    not_run_on  exceptions which prove that nothing happened; after any other, the call is in doubt
    wait        seconds to wait for the same call running elsewhere, 60 by default
    """
    refuse_unknown("@once", settings, Settings.__optional_keys__)
    if function is None:
        return lambda function: _wrap(_effect(function, settings))
    return _wrap(_effect(function, settings))


def _effect(function: Callable[..., Any], settings: Settings) -> Effect:
    if not inspect.isfunction(function):
        raise TypeError(
            f"@once takes a function, not a {type(function).__name__}. Put it directly above the def, "
            "below @tool or @staticmethod, and give its settings by name."
        )
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"@once cannot record {function.__name__}, which is a generator.")
    if "key" in settings and not callable(settings["key"]):
        raise TypeError("@once(key=...) takes a function. For one call's key, write `with keyed(value):`.")
    not_run_on = settings.get("not_run_on", ())
    kinds = not_run_on if isinstance(not_run_on, tuple) else (not_run_on,)
    if not all(isinstance(kind, type) for kind in kinds):
        raise TypeError("@once(not_run_on=...) takes an exception class, or a tuple of them.")
    wording = {name: text for name, text in settings.items() if name in Wording.__optional_keys__}
    if wording and not settings.get("approval"):
        raise TypeError(f"@once was given {', '.join(wording)}, but asks nobody without approval=True.")
    name = settings.get("name") or default_name(function)
    return Effect(
        function=function,
        name=name,
        # So that spelling out the default name changes neither the action nor the rules that config gives it.
        action=name.rpartition(".")[2],
        parameters=Parameters(function, settings.get("ignore", ())),
        approval=settings.get("approval", False),
        key=settings.get("key"),
        not_run_on=not_run_on,
        wait=settings.get("wait", 60),
        wording=wording,
    )


def _wrap(effect: Effect) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        from reviews.gate.running import Run

        return Run(effect, args, kwargs).run()

    async def acall(*args: Any, **kwargs: Any) -> Any:
        from reviews.gate.running import Run

        return await Run(effect, args, kwargs).arun()

    wrapper = acall if inspect.iscoroutinefunction(effect.function) else call
    return functools.wraps(effect.function)(cast(Callable[..., Any], wrapper))
