"""The runner: a child of the worker that imports the graphs and runs them, and never sets up Django."""

import ctypes
import logging
import os
import signal
import sys
import threading
import traceback
from contextlib import ExitStack
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from reviews.config.errors import ConfigError
from reviews.runtime import database, selftest
from reviews.runtime.graphs import Source
from reviews.runtime.guard import Refused
from reviews.runtime.imports import load_object
from reviews.runtime.loop import Loop
from reviews.runtime.orders import Order, Report, Setup
from reviews.runtime.project import move_in
from reviews.runtime.runs import Run
from reviews.runtime.shapes import Loaded
from reviews.runtime.threads import Leash, Storage, Thread

PR_SET_PDEATHSIG = 1
DATABASE_PATIENCE = 10  # seconds: a run that is under way sits out a quick restart


class Runner:
    def __init__(self, pipe: Connection) -> None:
        self.pipe, self._sending = pipe, threading.Lock()
        self.loop = Loop()
        self.sources: dict[str, Source] = {}
        self.errors: dict[str, str] = {}
        self.runs: dict[int, tuple[Leash, SimpleQueue[bool]]] = {}

    def load(self, setup: Setup) -> None:
        if setup.checkpoints_url:
            os.environ["PAUSEDESK_CHECKPOINTS_URL"] = setup.checkpoints_url
        self.django_fault = move_in(setup.config)
        fault = selftest.fault()
        self.storage = Storage(
            database.pool(setup.checkpoints_url, timeout=DATABASE_PATIENCE),
            self.loop.wait(database.async_pool(setup.checkpoints_url, timeout=DATABASE_PATIENCE)),
            load_object(setup.serializer, setup.config) if setup.serializer else None,
        )
        for name in setup.config.graphs:
            self._send(0, "loading", name)
            loaded = (
                Loaded(error=f"The drift guard failed its self-test: {fault}")
                if fault
                else self._load(name, setup)
            )
            self.errors[name] = loaded.error
            self._send(0, "loaded", (name, loaded))
        self._send(0, "ready", fault)

    def _load(self, name: str, setup: Setup) -> Loaded:
        if name in setup.skipped:
            return Loaded(error=setup.skipped[name])
        try:
            self.sources[name] = Source.load(name, setup.config, self.loop)
        except ConfigError as error:
            return Loaded(error=f"{setup.config.graphs[name].path}: {error}")
        except (Exception, SystemExit) as error:
            return Loaded(error=_traceback(error) + self.django_fault)
        return Loaded(self.sources[name].shape)

    def serve(self) -> None:
        while True:
            number, kind, body = self.pipe.recv()
            if kind == "order":
                self.runs[number] = Leash(), SimpleQueue()
                threading.Thread(target=self._work, args=[number, body], daemon=True).start()
            elif run := self.runs.get(number):
                leash, replies = run
                if kind == "reply":
                    replies.put(body)
                else:
                    leash.control.request_drain()
                if kind == "fence":
                    leash.tap.fence.set()

    def _work(self, number: int, order: Order) -> None:
        report = self._report(number, order)
        del self.runs[number]
        self._send(number, "report", report)

    def _report(self, number: int, order: Order) -> Report:
        leash, run = self.runs[number][0], None
        if (source := self.sources.get(order.graph)) is None:
            return Report(
                "misfit", f"The graph {order.graph} is not loaded.", self.errors.get(order.graph, "")
            )
        try:
            if source.shape.is_async:
                self.loop.portal.call(
                    bool
                )  # While a node blocks the loop, the worker goes to another runner.
            self._ask(number, "start")
            with ExitStack() as stack:
                thread = Thread(source, order, self.storage, leash, stack)
                run = Run(thread, order, lambda: self._ask(number, "handover"))
                report = run.carry_out()
        except BaseException as error:
            if leash.tap.lost_database or leash.tap.fence.is_set() or isinstance(error, Refused):
                report = Report("lost", "The database went away during the run.", _traceback(error))
            else:
                report = Report("raised", f"The run raised {type(error).__name__}.", _traceback(error))
        if run:
            report.drifted, report.tolerated, report.faults = (
                run.guard.drifted,
                run.guard.tolerated,
                run.guard.faults,
            )
            if report.result == "done" and (hidden := run.guard.error):
                report.message, report.error = f"The run raised {type(hidden).__name__}.", _traceback(hidden)
            report.handled = run.guard.handled
        return report

    def _ask(self, number: int, question: str) -> None:
        self._send(number, question, None)
        if not self.runs[number][1].get():
            raise Refused

    def _send(self, number: int, kind: str, body: Any) -> None:
        with self._sending:
            self.pipe.send((number, kind, body))


def _traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(error, limit=-12))


def main() -> None:
    if sys.platform == "linux":  # Die with the worker, even inside an import or a call that never yields.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    for stop in (signal.SIGINT, signal.SIGTERM):  # The worker decides when runs stop.
        signal.signal(stop, lambda *_: None)
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # The worker reports an outage, once.
    pipe = Connection(int(sys.argv.pop()))
    os.set_inheritable(pipe.fileno(), False)
    try:
        runner = Runner(pipe)
        runner.load(pipe.recv())
        runner.serve()
    except (EOFError, OSError):
        os._exit(0)  # The worker is gone: no run may go on without its lock.
    except Exception as error:
        print(
            f"{type(error).__name__}:", *str(error).split(), file=sys.stderr
        )  # The worker quotes this line.
        os._exit(1)


if __name__ == "__main__":
    main()
