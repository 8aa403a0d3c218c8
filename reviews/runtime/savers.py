"""LangGraph's savers, as one run uses them."""

import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import psycopg
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from reviews.runtime.skips import SkipWatch
from reviews.runtime.steps import INTERRUPT, NO_TASK, RESUME


class Fenced(Exception):
    """The worker has given this run up, so it may store nothing more."""


class Tap:
    """Sits between a run and its checkpoints."""

    def __init__(self) -> None:
        self.fence = threading.Event()
        self.watch: SkipWatch | None = None
        self.lost_database = False
        self.unstored: frozenset[str] = frozenset()

    def loaded(self, saved: CheckpointTuple | None) -> CheckpointTuple | None:
        if saved is None or self.watch is None:
            return saved
        writes = saved.pending_writes or []
        for task_id, channel, value in writes:
            if channel == INTERRUPT:
                self.watch.guard.originals.update((found.id, found) for found in value)
            elif channel == RESUME and task_id != NO_TASK:
                self.watch.guard.answers[task_id] = list(value)
        # An answer that was sent without an id stays stored, and would answer the next question unseen.
        return saved._replace(pending_writes=[write for write in writes if write[:2] != (NO_TASK, RESUME)])

    def storable(self, config: RunnableConfig) -> RunnableConfig:
        """A saver copies the config's scalars into the checkpoint's metadata, in plain text."""
        kept = {key: value for key, value in config["configurable"].items() if key not in self.unstored}
        return {**config, "configurable": kept}

    @contextmanager
    def using_database(self) -> Iterator[None]:
        if self.fence.is_set():
            raise Fenced
        try:
            yield
        except psycopg.OperationalError:
            self.lost_database = True
            raise


class Saver(PostgresSaver):
    tap: Tap

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.tap.loaded(super().get_tuple(config))

    def put(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        return super().put(self.tap.storable(config), *args, **options)

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[Any]:
        with self.tap.using_database(), super()._cursor(pipeline=pipeline) as cursor:
            yield cursor


class AsyncSaver(AsyncPostgresSaver):
    tap: Tap

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.tap.loaded(await super().aget_tuple(config))

    async def aput(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        return await super().aput(self.tap.storable(config), *args, **options)

    @asynccontextmanager
    async def _cursor(self, *, pipeline: bool = False) -> AsyncIterator[Any]:
        with self.tap.using_database():
            async with super()._cursor(pipeline=pipeline) as cursor:
                yield cursor
