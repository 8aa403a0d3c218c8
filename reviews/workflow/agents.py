"""This process's way to the agents' side: their checkpoints, their serializer and their format functions."""

import atexit
from collections.abc import Callable
from functools import cache
from typing import Any

from django.conf import settings

from reviews.config.errors import ConfigError
from reviews.models import Graph
from reviews.runtime.checkpoints import Checkpoints
from reviews.runtime.imports import enter_project, load_object
from reviews.runtime.orders import Setup
from reviews.runtime.reader import Reader
from reviews.runtime.shapes import Loaded, Shape


def checkpoints() -> Checkpoints:
    return _checkpoints(settings.ENV.checkpoints_url, settings.ENV.serializer)


def reader() -> Reader:
    return _reader(settings.ENV.serializer)


def runner_setup() -> Setup:
    return Setup(settings.CONFIG, settings.ENV.checkpoints_url, settings.ENV.serializer, {})


def load(reference: str) -> Callable[..., Any]:
    enter_project(settings.CONFIG)
    found: Callable[..., Any] = load_object(reference, settings.CONFIG)
    return found


def loaded_graphs() -> dict[str, Loaded]:
    """What the runners last found, for each graph that one has tried to load."""
    rows = Graph.objects.values_list("name", "shape", "error")
    return {
        name: Loaded(Shape.model_validate(shape) if shape else None, error) for name, shape, error in rows
    }


@cache
def _checkpoints(url: str, serializer: str) -> Checkpoints:
    made = Checkpoints(url, _reader(serializer))
    atexit.register(made.pool.close)
    return made


@cache
def _reader(reference: str) -> Reader:
    if not reference:
        return Reader()
    try:
        serializer: Any = load(reference)
        Reader(serializer).dumps_typed(b"")
    except Exception as error:
        raise ConfigError(f"PAUSEDESK_SERIALIZER: {reference} gives no serializer: {error}") from error
    return Reader(serializer)
