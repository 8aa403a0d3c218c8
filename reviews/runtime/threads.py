"""One thread of one graph, opened for one order, with its config restored."""

import copy
import re
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Self, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.runtime import RunControl
from langgraph.types import StateSnapshot
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from reviews.runtime import guard
from reviews.runtime.graphs import Offer, Source
from reviews.runtime.orders import Order
from reviews.runtime.parts import Graph
from reviews.runtime.project import release_async_connections
from reviews.runtime.savers import AsyncSaver, Saver, Tap
from reviews.runtime.skips import SkipWatch

SAVER, STRICT = "__pregel_checkpointer", "__pregel_strict_resume"
PLACE = ("checkpoint_", "thread_id")
SECRET_KEY = re.compile(
    r"key|token|secret|passw|pwd|auth(?!or(?!i[sz]))|credential|cookie|bearer|jwt|dsn", re.I
)
SECRET_VALUE = re.compile(r"://[^/@:]*:[^/@]*@|^bearer |password=", re.I)


@dataclass(frozen=True, slots=True)
class Storage:
    pool: ConnectionPool[Any]
    async_pool: AsyncConnectionPool[Any]
    serializer: SerializerProtocol | None


@dataclass(frozen=True, slots=True)
class Leash:
    """How the worker stops a run: between steps by `control`, or from storing anything by `tap`."""

    control: RunControl = field(default_factory=RunControl)
    tap: Tap = field(default_factory=Tap)


class Thread:
    def __init__(
        self, source: Source, order: Order, storage: Storage, leash: Leash, stack: ExitStack
    ) -> None:
        self.source, self.leash = source, leash
        configurable = {**order.restored, "thread_id": order.thread_id}
        metadata = {key: value for key, value in order.restored.items() if not _looks_secret(key, value)}
        extras = source.extras({"configurable": {**configurable}, "metadata": {**metadata}}, stack)
        self.context, store = extras.pop("context", None), extras.pop("store", None)
        # A checkpoint_id here would be no compare-and-swap: once superseded, it replays the step.
        given = {k: v for k, v in extras.get("configurable", {}).items() if not k.startswith(PLACE)}
        # What `run_config` adds may be a secret, and it is asked again for the next resume.
        leash.tap.unstored = frozenset(k for k, v in given.items() if order.restored.get(k) != v)
        metadata = {key: value for key, value in metadata.items() if key not in leash.tap.unstored}
        extras["configurable"] = configurable | given
        extras["metadata"] = metadata | extras.get("metadata", {}) | order.signed
        self.config = cast(RunnableConfig, extras)
        graph = source.open(Offer(self._at(None), self.context, store), stack)
        self.is_async = source.is_async(graph)
        self.graph = graph if store is None else graph.copy({"store": store})
        self.saver = self._saver(storage)
        self.config["configurable"][SAVER] = self.saver

    def inside(self, subgraph: Graph, namespace: str) -> Self:
        """The same thread, for reading the state of one of its subgraphs."""
        inner = copy.copy(self)
        inner.graph, inner.config = subgraph, self._at({"configurable": {"checkpoint_ns": namespace}})
        return inner

    def state(self, checkpoint: RunnableConfig | None = None) -> StateSnapshot:
        return cast(StateSnapshot, self._call("get_state", self._at(checkpoint)))

    def update(
        self, values: Any, as_node: str | None = None, checkpoint: RunnableConfig | None = None
    ) -> None:
        self._call("update_state", self._at(checkpoint), values, as_node)

    def run(self, command: Any, watch: SkipWatch) -> None:
        config = self._at(None)
        config["configurable"] |= {guard.KEY: watch.guard, STRICT: True}
        config["callbacks"] = [watch, *cast(list[Any], config.get("callbacks") or ())]
        self.leash.tap.watch = watch
        if self.is_async:
            self.source.loop.wait(release_async_connections())
        # Under any other durability, a crash repeats more than the node in flight.
        self._call(
            "invoke", command, config, context=self.context, durability="sync", control=self.leash.control
        )

    def _at(self, checkpoint: RunnableConfig | None) -> RunnableConfig:
        place = checkpoint["configurable"] if checkpoint else {}
        return {**self.config, "configurable": {**self.config["configurable"], **place}}

    def _call(self, method: str, *args: Any, **options: Any) -> Any:
        if self.is_async:
            return self.source.loop.wait(getattr(self.graph, f"a{method}")(*args, **options))
        return getattr(self.graph, method)(*args, **options)

    def _saver(self, storage: Storage) -> BaseCheckpointSaver[str]:
        """Each run has its own, because a saver lets one query through at a time."""
        serializer = storage.serializer or getattr(self.graph.checkpointer, "serde", None)
        saver: Saver | AsyncSaver
        if self.is_async:
            saver = self.source.loop.portal.call(AsyncSaver, storage.async_pool, None, serializer)
        else:
            saver = Saver(storage.pool, serde=serializer)
        saver.tap = self.leash.tap
        return saver


def _looks_secret(key: str, value: object) -> bool:
    """Metadata goes to tracers, so such a key is restored to `configurable` alone."""
    return bool(SECRET_KEY.search(key) or SECRET_VALUE.search(str(value)))
