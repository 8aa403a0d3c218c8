"""A worker's runners. Runs share one process, and a new one takes over when that hangs or dies."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from queue import Empty
from typing import Literal

from reviews.runtime.orders import Order, Report, Setup
from reviews.runtime.process import IMPORT_PATIENCE, Process

START_PATIENCE = 2.0  # seconds in which a healthy runner takes up an order
MOST_RUNNERS = 4
TICK = 0.25
DIED = "The runner process died during the run."


class NoRunner(Exception):
    """No runner can be started, or the worker is stopping. Nothing was run."""


@dataclass(frozen=True, slots=True)
class Overseer:
    """The worker's side of one run."""

    timeout: float
    hand_over: Callable[[], bool] = lambda: False
    may_go_on: Callable[[], bool] = lambda: True


class Runners:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.draining = False
        self._current: Process | None = None
        self._all: list[Process] = []
        self._starting = threading.Lock()
        self._alone = threading.Semaphore(2)

    @property
    def is_ready(self) -> bool:
        return (process := self._current) is not None and not process.dead

    def current(self) -> Process:
        with self._starting:
            process = self._current
            if process is None or process.dead:
                process = self._current = self._start()
            return process

    def run(self, order: Order, overseer: Overseer, *, alone: bool = False) -> Report:
        """`alone` gives the run a process of its own, for when it may be what killed the last one."""
        if alone:
            with self._alone:
                process = self._start()
                try:
                    return self._attend(process, order, overseer) or Report("lost", DIED)
                finally:
                    process.kill()
        while (report := self._attend(self.current(), order, overseer)) is None:
            pass
        return report

    def reload(self) -> None:
        """Import the graphs again in a new runner, and switch to it if more of them load."""
        old, new = self.current(), self._start()
        with self._starting:
            if new.failures < old.failures and self._current is old:
                self._current = new
        for process in (old, new):
            if process is not self._current and not process.inboxes:
                process.kill()

    def drain(self) -> None:
        """Ask every run to stop after its current step, and start no more."""
        self.draining = True
        for process in self._all:
            if not process.ready:
                process.kill()
            for number in list(process.inboxes):
                process.send(number, "drain")

    def close(self) -> None:
        self.draining = True
        for process in self._all:
            process.kill()

    def _start(self) -> Process:
        suspects = set()
        while not self.draining:
            process = Process(self.setup)
            self._all = [*(other for other in self._all if not other.dead), process]
            process.settled.wait()
            if process.ready:
                return process
            if self.draining:
                break
            if not process.loading:  # It was given no run, so its last words hold no payload.
                raise NoRunner(f"A runner died as it started. {process.output.last_line()}".strip())
            # One more try tells a graph that kills its importer from a kill that came from outside.
            if process.hung or process.loading in suspects:
                reason = f"Importing it ended the runner, or took over {IMPORT_PATIENCE} s."
                self.setup = replace(self.setup, skipped={**self.setup.skipped, process.loading: reason})
            suspects.add(process.loading)
        raise NoRunner("The worker is stopping.")

    def _attend(self, process: Process, order: Order, overseer: Overseer) -> Report | None:
        """See one run through. None if this runner never took it up."""
        if self.draining:
            raise NoRunner("The worker is stopping.")
        number = process.begin(order)
        try:
            first = self._await_start(process, number)
            return self._oversee(process, number, overseer) if first is True else first
        finally:
            process.inboxes.pop(number, None)
            if process is not self._current and not process.inboxes:
                process.kill()

    def _await_start(self, process: Process, number: int) -> Report | Literal[True] | None:
        while True:
            try:
                kind, body = process.inboxes[number].get(timeout=START_PATIENCE)
            except Empty:
                if process is self._current and sum(not other.dead for other in self._all) >= MOST_RUNNERS:
                    continue
                self._retire(process)
                return None
            if kind == "start":
                process.send(number, "reply", True)
            return True if kind == "start" else body

    def _oversee(self, process: Process, number: int, overseer: Overseer) -> Report:
        inbox, deadline = process.inboxes[number], time.monotonic() + overseer.timeout
        given_up: Report | None = None
        while True:
            try:
                kind, body = inbox.get(timeout=TICK)
            except Empty:
                kind, body = "", None
            if kind == "handover":
                process.send(number, "reply", not given_up and overseer.hand_over())
            elif kind in ("report", "died"):
                process.given_up.discard(number)
                return given_up or body or Report("lost", DIED)
            elif given_up:
                # Only killing the process stops a node, so first let the other runs in it finish.
                if process.inboxes.keys() <= process.given_up:
                    process.kill()
            elif given_up := _objection(overseer, deadline):
                process.send(number, "fence")
                process.given_up.add(number)
                self._retire(process)
            elif self.draining:
                process.send(number, "drain")

    def _retire(self, process: Process) -> None:
        if self._current is process:
            self._current = None


def _objection(overseer: Overseer, deadline: float) -> Report | None:
    if time.monotonic() > deadline:
        return Report("timed_out", f"The run was stopped after {overseer.timeout:g} s, its graph's timeout.")
    return (
        None if overseer.may_go_on() else Report("lost", "The worker lost the thread's lock during the run.")
    )
