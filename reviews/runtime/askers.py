"""Which of the project's functions call `interrupt()`, and under which node."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType
from typing import Any, TypeGuard

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph.pregel import Pregel
from langgraph.types import interrupt

from reviews.payloads.proposals import NAME
from reviews.runtime.parts import Graph, Inside, closure, held, of_node, walk
from reviews.runtime.shapes import Asker

INBOX_WORDS = {"action_request", "HumanInterrupt"}
LONGEST_LIST = 200  # of tools; a longer one is data


Found = tuple[tuple[str, ...], FunctionType, bool]  # nodes, function, and whether the node holds it


def askers_of(graph: Graph) -> tuple[Asker, ...]:
    found = list(_search(graph, (), {id(graph)}, _once(_reached)))
    # The node that binds a tool to a model names it too, but it runs under the node that holds it.
    owned = {function for _, function, is_held in found if is_held}
    askers = {
        _asker(nodes, function) for nodes, function, is_held in found if is_held or function not in owned
    }
    return tuple(sorted(askers, key=lambda asker: (asker.file, asker.lines, asker.nodes)))


def action_names(graph: Graph) -> frozenset[str]:
    """Names that are written in the code that asks, and those of tools that something else may ask about."""
    reached, names = _once(_reached), set()
    for part in walk([graph], lambda part: held(part) if issubclass(type(part), Pregel) else reached(part)):
        if _may_ask(part):
            written = [*_constants(part), *map(part.__globals__.get, _names(part))]
            names |= {text for text in written if type(text) is str and NAME.fullmatch(text)}
        elif issubclass(type(part), BaseTool) and not any(
            _is_projects(inner) and _asks(inner) for inner in walk([part], reached)
        ):
            names.add(part.name)
    return frozenset(names)


def never_asks(graph: Graph) -> Iterator[str]:
    """The nodes of the project's own code or tools in which no call that pauses can be found."""
    reached = _once(_reached)
    for name in graph.nodes:
        parts = list(walk(of_node(graph, name), reached))
        is_own = any(_is_projects(part) or issubclass(type(part), BaseTool) for part in parts)
        if is_own and not any(_may_ask(part) or issubclass(type(part), Pregel) for part in parts):
            yield name


def graphs_run_by(graph: Graph) -> Iterator[tuple[str, Graph]]:
    """Each node, with every graph that its code or its tools name."""
    reached = _once(_reached)
    for name in graph.nodes:
        parts = walk(of_node(graph, name), reached)
        yield from ((name, part) for part in parts if issubclass(type(part), Pregel) and part is not graph)


def _search(graph: Graph, above: tuple[str, ...], entered: set[int], reached: Inside) -> Iterator[Found]:
    for name in graph.nodes:
        own = {id(part) for part in walk(of_node(graph, name), _once(_held_by_node))}
        for part in walk(of_node(graph, name), reached):
            if issubclass(type(part), Pregel) and id(part) not in entered:
                yield from _search(part, (*above, name), {*entered, id(part)}, reached)
            elif _is_projects(part) and _asks(part):
                yield (*above, name), part, id(part) in own


def _once(inside: Inside) -> Inside:
    """Nodes share helpers, so each is looked into once."""
    known: dict[int, tuple[Any, list[Any]]] = {}

    def look(part: Any) -> list[Any]:
        if id(part) not in known:
            known[id(part)] = part, []
            with suppress(Exception):  # a lazy object of the project's, which raises when looked at
                known[id(part)] = part, list(inside(part))
        return known[id(part)][1]

    return look


def _held_by_node(part: Any) -> list[Any]:
    kind = type(part)
    if kind is FunctionType:  # An agent's model node has every tool in its closure.
        return [inner for inner in held(part) if inspect.isroutine(inner)]
    if issubclass(kind, Pregel) or (kind in (list, tuple, dict) and len(part) > LONGEST_LIST):
        return []
    # A tool written as a class, a callable object, and a functional-API task.
    names = {"_run", "_arun"} if issubclass(kind, BaseTool) else {"__call__", "__wrapped__"}
    is_holder = issubclass(kind, Runnable | partial | MethodType | list | tuple | dict)
    return [*(held(part) if is_holder else ()), *_members(part, names)]


def _reached(part: Any) -> list[Any]:
    """What it holds, and what its code names."""
    if type(part) is MethodType and _is_projects(method := part.__func__):
        return [*_held_by_node(part), *_members(part.__self__, _names(method))]
    if not _is_projects(part):
        return _held_by_node(part)
    names = _names(part)
    named = [*closure(part), *(part.__globals__[name] for name in names & part.__globals__.keys())]
    return [*_held_by_node(part), *named, *(member for owner in named for member in _members(owner, names))]


def _members(owner: Any, names: set[str]) -> Iterator[FunctionType]:
    """The project's functions of these names on a module, class or object, and those that they name there."""
    kinds = owner.__mro__ if issubclass(type(owner), type) else type(owner).__mro__
    spaces = [vars(kind) for kind in kinds]
    with suppress(AttributeError, TypeError):
        spaces.append(object.__getattribute__(owner, "__dict__"))

    def named(wanted: set[str]) -> list[Any]:
        return [space[name] for space in spaces for name in wanted if _is_projects(space.get(name))]

    return walk(named(names), lambda function: named(_names(function)))


def _is_projects(part: Any) -> TypeGuard[FunctionType]:
    if type(part) is not FunctionType:
        return False
    package, file = part.__globals__.get("__name__", "").partition(".")[0], part.__code__.co_filename
    is_library = package in sys.stdlib_module_names or package == "reviews" or "-packages" in file
    return not is_library and not file.startswith("<")


def _codes(function: FunctionType) -> Iterator[CodeType]:
    return walk([function.__code__], lambda code: [c for c in code.co_consts if isinstance(c, CodeType)])


@lru_cache(4096)
def _names(function: FunctionType) -> set[str]:
    return {name for code in _codes(function) for name in code.co_names}


def _constants(function: FunctionType) -> Iterator[Any]:
    return walk((code.co_consts for code in _codes(function)), lambda c: c if type(c) is tuple else ())


def _asks(function: FunctionType) -> bool:
    return any(
        name == "interrupt" or function.__globals__.get(name) is interrupt for name in _names(function)
    )


def _may_ask(part: Any) -> TypeGuard[FunctionType]:
    return _is_projects(part) and (_asks(part) or "review" in _names(part))


def _asker(nodes: tuple[str, ...], function: FunctionType) -> Asker:
    lines = [line for code in _codes(function) for _, _, line in code.co_lines() if line]
    words = {*_names(function), *(text for text in _constants(function) if isinstance(text, str))}
    return Asker(nodes, function.__code__.co_filename, (min(lines), max(lines)), bool(words & INBOX_WORDS))
