"""The runner's event loop. There is one, because applications keep async clients that are bound to theirs."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal

from reviews.runtime.project import release_connections

T = TypeVar("T")


class Executor(ThreadPoolExecutor):
    def submit(self, function: Callable[..., T], /, *args: Any, **options: Any) -> Future[T]:
        def call() -> T:
            try:
                return function(*args, **options)
            finally:
                release_connections()

        return super().submit(call)


class Loop:
    def __init__(self) -> None:
        ready: Future[BlockingPortal] = Future()
        threading.Thread(target=_run, args=[ready], name="loop", daemon=True).start()
        self.portal = ready.result()

    def wait(self, awaitable: Awaitable[T]) -> T:
        """Await this on the loop, from another thread."""
        outcome: Future[T] = Future()

        async def settle() -> None:
            try:
                outcome.set_result(await awaitable)
            except BaseException as error:  # sys.exit() in a node must not close the portal
                outcome.set_exception(error)

        self.portal.call(settle)
        return outcome.result()


def _run(ready: Future[BlockingPortal]) -> None:
    async def serve() -> None:
        async with BlockingPortal() as portal:
            ready.set_result(portal)
            await portal.sleep_until_stopped()

    loop = asyncio.new_event_loop()
    loop.set_default_executor(Executor(256))  # sync nodes of async graphs run here
    serving = loop.create_task(serve())
    while not serving.done():
        with suppress(SystemExit, KeyboardInterrupt):  # asyncio lets these out of any task
            loop.run_until_complete(serving)
