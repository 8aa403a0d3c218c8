"""One runner process, as its worker sees it."""

import itertools
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from queue import SimpleQueue
from typing import Any

from reviews.config.errors import ConfigError
from reviews.runtime.imports import variables
from reviews.runtime.orders import Order, Setup
from reviews.runtime.output import Output
from reviews.runtime.shapes import Loaded

IMPORT_PATIENCE = 60  # seconds for one graph


class Process:
    def __init__(self, setup: Setup) -> None:
        self.loaded: dict[str, Loaded] = {}
        self.loading = ""  # the graph that is being imported; still set if that killed the process
        self.guard_fault = ""
        self.settled = threading.Event()  # it is ready, or dead
        self.ready = self.dead = self.hung = False
        self.inboxes: dict[int, SimpleQueue[tuple[str, Any]]] = {}
        self.given_up: set[int] = set()  # runs that wait for this process to be killed
        self._numbers = itertools.count(1)
        self._sending = threading.Lock()
        self._spawned = threading.Event()
        threading.Thread(target=self._live, args=[setup], name="runner", daemon=True).start()
        self._spawned.wait()

    @property
    def failures(self) -> int:
        return sum(bool(graph.error) for graph in self.loaded.values())

    def begin(self, order: Order) -> int:
        number = next(self._numbers)
        inbox = self.inboxes[number] = SimpleQueue[tuple[str, Any]]()
        self.send(number, "order", order)
        if self.dead:
            inbox.put(("died", None))
        return number

    def send(self, number: int, kind: str, body: Any = None) -> None:
        with self._sending, suppress(OSError):  # Its death reaches each run through the inbox.
            self._pipe.send((number, kind, body))

    def kill(self) -> None:
        if not self.dead:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)

    def _live(self, setup: Setup) -> None:
        """The kernel ends a runner when the thread that started it ends, so that thread also listens."""
        self._pipe, theirs = Pipe()
        env = dict(os.environ)
        with suppress(ConfigError):  # the runner meets it too, and says so
            env |= variables(setup.config)  # LangGraph reads some of them as it is imported
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "reviews.runtime.runner", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                cwd=setup.config.root,
                env=env,
                start_new_session=True,
            )
        assert child.stdout
        self.pid, self.output = child.pid, Output(child.stdout)
        self._spawned.set()
        try:
            with suppress(EOFError, OSError):
                self._pipe.send(setup)
                while self.ready or self._pipe.poll(IMPORT_PATIENCE):
                    self._take(*self._pipe.recv())
                self.hung = True
        finally:
            self.kill()
            child.wait()
            self.dead = True
            with self._sending:
                self._pipe.close()
            self.settled.set()
            for inbox in list(self.inboxes.values()):
                inbox.put(("died", None))

    def _take(self, number: int, kind: str, body: Any) -> None:
        if kind == "loading":
            self.loading = body
        elif kind == "loaded":
            self.loaded[body[0]], self.loading = body[1], ""
        elif kind == "ready":
            self.guard_fault, self.ready = body, True
            self.settled.set()
        elif inbox := self.inboxes.get(number):
            inbox.put((kind, body))
        elif kind != "report":
            self.send(number, "reply", False)  # a run that was given up
