"""A worker: runs jobs, tends its runners, and is the watcher whenever no other worker is."""

import asyncio
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any

import psycopg
from django.db import Error, connection
from django.utils import timezone
from procrastinate import App, PsycopgConnector
from procrastinate.contrib.django import DjangoApp
from procrastinate.contrib.django.utils import connector_params
from procrastinate.exceptions import ConnectorException

from reviews.models import Graph, Heartbeat
from reviews.runtime.process import Process
from reviews.runtime.runners import NoRunner, Runners
from reviews.workflow import agents, release, tasks
from reviews.workflow.delivering import deliveries
from reviews.workflow.delivering.deliver import Courier
from reviews.workflow.delivering.dispatch import Dispatcher
from reviews.workflow.locks import ThreadLocks
from reviews.workflow.watching.watcher import Watcher

logger = logging.getLogger(__name__)

CONCURRENCY = 16  # jobs at once; a delivery's job ends as soon as the delivery has started
GRACE = 25  # seconds for runs to reach a safe point; container platforms kill after 30
FIRST_RELOAD, LONGEST_RELOAD = 5, 600  # seconds
WATCHER_LOCK = "\0watcher"  # no thread id can hold a NUL
OUTAGES = (Error, psycopg.Error, ConnectorException)


class Worker:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.stopping = threading.Event()
        self.runners = Runners(agents.runner_setup())
        self.courier = Courier(self.runners, ThreadLocks())
        self.dispatcher = Dispatcher(self.courier)
        self._published: Process | None = None
        self._reload_after = FIRST_RELOAD

    def run(self) -> None:
        """Until `stop`. Each part waits out an outage of the database and starts again."""
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: self.stop())
        parts = [self._repeat(part) for part in (self._tend, self._watch, self._keep_a_runner)]
        jobs = self._repeat(self._run_jobs)
        while not self.stopping.is_set():
            time.sleep(0.05)  # A signal that lands on another thread would not end a wait.
        self.runners.drain()
        logger.info("Runs are stopping after their current step.", extra={"runs": len(self.courier.running)})
        self.dispatcher.wait(GRACE)
        self.runners.close()
        self.dispatcher.wait(2)
        for part in (jobs, *parts):
            part.join(3)
        self.courier.locks.close()
        with suppress(*OUTAGES):
            Heartbeat.objects.filter(name=self.name).delete()

    def stop(self) -> None:
        self.stopping.set()

    def _repeat(self, step: Callable[[], float]) -> threading.Thread:
        """Call `step` until the worker stops. It returns how many seconds to rest."""

        def loop() -> None:
            quiet_until = 0.0
            while not self.stopping.is_set():
                rest = 1.0
                try:
                    rest = step()
                except (*OUTAGES, NoRunner) as error:
                    if not self.stopping.is_set() and time.monotonic() > quiet_until:
                        quiet_until = time.monotonic() + 60
                        cause = (
                            str(error) if isinstance(error, NoRunner) else "The database is not answering."
                        )
                        logger.warning("%s The worker keeps trying.", cause, extra={"part": step.__name__})
                except release.Outdated as error:
                    logger.error("%s The worker is stopping.", error)
                    self.stop()
                except Exception:
                    logger.exception("The worker met an unexpected error, and will try again.")
                connection.close()
                self.stopping.wait(rest)

        thread = threading.Thread(target=loop, name=step.__name__, daemon=True)
        thread.start()
        return thread

    def _tend(self) -> float:
        release.require_current()
        running, now = list(self.courier.running), timezone.now()
        fault = self._published.guard_fault if self._published else ""
        error = fault and f"The drift guard failed its self-test: {fault}"
        Heartbeat.report(self.name, ok_at=now, error=error, backlog=len(running))
        deliveries.wake_overdue(running)
        return 0.5

    def _keep_a_runner(self) -> float:
        if (process := self.runners.current()) is not self._published:
            publish(process)
            self._published = process
            logger.info("A runner is ready.", extra={"graphs": len(process.loaded) - process.failures})
        elif process.failures:
            # An import can fail for a passing reason, such as a service that was not up yet.
            self.stopping.wait(self._reload_after)
            self._reload_after = min(2 * self._reload_after, LONGEST_RELOAD)
            self.runners.reload()
        return 0.5

    def _watch(self) -> float:
        if self._published is None:
            return 0.05
        locks = self.courier.locks
        with locks.hold(WATCHER_LOCK) as held:
            watcher = Watcher(self.runners, self.stopping.is_set)
            while held and locks.is_held(WATCHER_LOCK) and not self.stopping.is_set():
                rest = watcher.step()
                connection.close()
                self.stopping.wait(rest)
        return 1

    def _run_jobs(self) -> float:
        asyncio.run(self._serve_jobs())
        return 0.5

    async def _serve_jobs(self) -> None:
        # Sync tasks share the loop's default pool, which would otherwise let only a few run at once.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(CONCURRENCY + 4))
        async with _app().open_async() as app:
            serving = asyncio.create_task(
                app.run_worker_async(
                    concurrency=CONCURRENCY,
                    additional_context={"dispatcher": self.dispatcher},
                    install_signal_handlers=False,
                    fetch_job_polling_interval=0.25,
                    update_heartbeat_interval=3,
                    delete_jobs="successful",
                )
            )
            while not serving.done() and not self.stopping.is_set():
                await asyncio.wait([serving], timeout=0.1)
            serving.cancel()  # Procrastinate then takes no more jobs, and waits for those that it has.
            with suppress(asyncio.CancelledError):
                await serving


def _app() -> App:
    pool: dict[str, Any] = {"min_size": 1, "max_size": 3, "timeout": 3, "reconnect_timeout": 1}
    app = DjangoApp(connector=PsycopgConnector(kwargs=connector_params(), **pool))
    app.add_tasks_from(tasks.blueprint, namespace="")
    return app


def publish(process: Process) -> None:
    """Tell the site what this runner found."""
    for name, loaded in process.loaded.items():
        news = {"error": loaded.error.replace("\0", ""), "loaded_at": timezone.now()}
        if loaded.shape:
            Graph.objects.update_or_create(
                name=name, defaults={**news, "shape": loaded.shape.model_dump(mode="json")}
            )
        else:
            Graph.objects.update_or_create(name=name, defaults=news)
            logger.error("The graph %s could not be loaded: %s", name, loaded.error.strip().splitlines()[-1])
    Graph.objects.exclude(name__in=process.loaded).delete()
    dead = Heartbeat.objects.filter(seen_at__lt=timezone.now() - timedelta(minutes=1))
    dead.exclude(name=Heartbeat.WATCHER).delete()
