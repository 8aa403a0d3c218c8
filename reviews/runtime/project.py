"""Making a runner look, to the graphs, like the application's own process."""

import importlib
import os
import sys
import traceback
from types import ModuleType
from typing import Any

from reviews.config.schema import Config
from reviews.runtime.imports import enter_project

SETTINGS = "DJANGO_SETTINGS_MODULE"


class Scripts(ModuleType):
    """Stands in for `__main__`, the module that checkpoints name when a graph's file was run as a script."""

    def __init__(self) -> None:
        super().__init__("__main__")
        self.__modules__: list[ModuleType] = []

    def __getattr__(self, name: str) -> Any:
        defined = [(module, vars(module).get(name)) for module in self.__modules__]
        found = {
            kind for module, kind in defined if isinstance(kind, type) and kind.__module__ == module.__name__
        }
        if len(found) != 1:
            raise AttributeError(name)
        return found.pop()


SCRIPTS = Scripts()


def move_in(config: Config) -> str:
    """Returns the traceback if the project's Django would not start. Graphs that need none still load."""
    enter_project(config)
    sys.modules["__main__"] = SCRIPTS
    if config.django_settings:
        os.environ[SETTINGS] = config.django_settings
    if not os.environ.get(SETTINGS):
        return ""
    try:
        # The application's manage.py or ASGI file does this before it imports a graph.
        importlib.import_module("django").setup()
    except (Exception, SystemExit) as error:
        cause = "".join(traceback.format_exception(error, limit=-3))
        return f"Setting up Django with {os.environ[SETTINGS]} failed:\n{cause}"
    return ""


def release_connections() -> None:
    """What Django does around a request. A lasting thread would otherwise keep a dead connection."""
    if _has_django():
        sys.modules["django.db"].close_old_connections()


async def release_async_connections() -> None:
    """Django runs every async query on one thread of its own."""
    if _has_django():
        await importlib.import_module("asgiref.sync").sync_to_async(release_connections)()


def _has_django() -> bool:
    return "django.db" in sys.modules and sys.modules["django.conf"].settings.configured
