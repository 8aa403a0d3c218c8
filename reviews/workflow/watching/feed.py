"""Which threads were written lately: by the trigger where it is installed, else by a quick look."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from reviews.runtime import trigger
from reviews.workflow import agents

REST, REST_WITH_TRIGGER = 0.25, 0.03  # seconds
ECHO = 1.0  # seconds until a thread is named again: its checkpoint may follow the row that named it


@dataclass(slots=True)
class Pace:
    """Spaces out a query so that it takes a set share of one database core, however large the tables."""

    started: float = float("-inf")
    cost: float = 0

    def due_in(self, share: float, shortest: float = REST) -> float:
        return self.started + max(shortest, self.cost / share) - time.monotonic()

    def hurry(self) -> None:
        self.started = float("-inf")

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        cost = time.monotonic() - started
        # It rises gradually, so that one slow run on a busy machine does not make the next one late.
        self.started, self.cost = started, min(cost, 1.5 * self.cost or cost)


@dataclass(slots=True)
class Feed:
    """Neither way is complete, so the watcher also scans everything, less often."""

    has_trigger: bool = False
    since: str = ""
    looks: Pace = field(default_factory=Pace)
    scans: Pace = field(default_factory=Pace)
    echoes: deque[tuple[float, list[str]]] = field(default_factory=deque)

    @property
    def scan_due_in(self) -> float:
        return self.scans.due_in(0.005, 30) if self.has_trigger else self.scans.due_in(0.02)

    @property
    def rest(self) -> float:
        return REST_WITH_TRIGGER if self.has_trigger else min(max(self._look_due_in, 0.01), 1)

    @property
    def _look_due_in(self) -> float:
        return self.looks.due_in(0.055)

    def take(self, *, gated: bool) -> list[str]:
        with agents.checkpoints().connection() as connection:
            noted = trigger.take_changes(connection)
        if self.has_trigger != (noted is not None) or len(noted or ()) >= trigger.SLOTS:
            self.has_trigger, self.since = noted is not None, ""
            self.scans.hurry()  # Some changes went unnoted.
        if noted is None and self._look_due_in <= 0:
            with self.looks.timing():
                noted, self.since = agents.checkpoints().written_since(self.since, gated=gated)
        named, now = set(noted or ()), time.monotonic()
        if named:
            self.echoes.append((now + ECHO, list(named)))
        while self.echoes and self.echoes[0][0] <= now:
            named.update(self.echoes.popleft()[1])
        return list(named)
