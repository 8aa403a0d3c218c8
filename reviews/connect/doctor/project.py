"""The project's code that the site itself imports: the serializer and the format functions."""

import inspect
import sys
from collections.abc import Iterator

from django.conf import settings

from reviews.config.errors import ConfigError
from reviews.connect.doctor.databases import Check
from reviews.connect.findings import Finding
from reviews.payloads.specs import FunctionFormat
from reviews.runtime.imports import enter_project
from reviews.runtime.reader import Unreadable
from reviews.workflow import agents, contents

SAMPLE = {"sample": [1, "two"]}
GRAPHS = "langgraph.pregel"


def environment() -> Check:
    try:
        enter_project(settings.CONFIG)
    except ConfigError as error:
        yield Finding("FAIL", "The project's variables cannot be read.", str(error))
        return False
    return True


def serializer() -> Check:
    if not (reference := settings.ENV.serializer):
        return True
    had_graphs = GRAPHS in sys.modules
    try:
        reader = agents.reader()
        if reader.loads_typed(reader.dumps_typed(SAMPLE)) != SAMPLE:
            raise Unreadable("It does not read back what it writes.")
    except (ConfigError, Unreadable) as error:
        mend = f"{error}\nName the object that the application passes to its saver as serde."
        yield Finding("FAIL", f"The serializer {reference} cannot be used.", mend)
        return False
    kept = " Pausedesk's copies of payloads go through it too." if contents.is_encrypted() else ""
    yield Finding("ok", f"The serializer {reference} works.{kept}")
    yield from _imports_graph(reference, had_graphs)
    return True


def format_functions() -> Iterator[Finding]:
    rules = [table for graph in settings.CONFIG.graphs.values() for table in graph.tables]
    named = [table.format.function for table in rules if isinstance(table.format, FunctionFormat)]
    for reference in dict.fromkeys(named):
        had_graphs = GRAPHS in sys.modules
        try:
            function = agents.load(reference)
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, ConfigError) else f"{type(error).__name__}: {error}"
            yield Finding("FAIL", f"The format function {reference} does not load.", cause)
            continue
        if _takes_a_reply(function):
            yield Finding("ok", f"The format function {reference} loads.")
        else:
            mend = "Write it as def name(reply), not async, and return what interrupt() should."
            yield Finding("FAIL", f"The format function {reference} cannot be called.", mend)
        yield from _imports_graph(reference, had_graphs)


def _takes_a_reply(function: object) -> bool:
    try:
        inspect.signature(function).bind(None)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False
    return not inspect.iscoroutinefunction(function)


def _imports_graph(reference: str, had_graphs: bool) -> Iterator[Finding]:
    if GRAPHS in sys.modules and not had_graphs:
        yield Finding(
            "warn",
            f"Loading {reference} imports a graph into the site.",
            "Move it to a file of its own, outside any package whose __init__.py imports a graph.",
        )
