"""One call's way through the effects table: claim it, hold it while it runs, record how it ended."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

import psycopg

from reviews.gate.effects import RUNNING, connect
from reviews.gate.errors import InDoubt, NotSetUp
from reviews.gate.lock import TAKE_LOCK, WAIT_WITHOUT_TIMEOUTS, lock_key

_LOOK = f"""
    SELECT finished_at IS NOT NULL, {RUNNING}, result_type, result, error, started_at
    FROM pausedesk_effects WHERE key = %s
"""
_CLAIM = """
    INSERT INTO pausedesk_effects (key, attempt, lock, thread_id, function) VALUES (%s, %s, %s, %s, %s)
    ON CONFLICT (key) DO NOTHING
"""
# The process that ran the function knows best, even if it lost its lock and an operator settled the call.
_FINISH = """
    INSERT INTO pausedesk_effects AS old
        (key, attempt, lock, thread_id, function, finished_at, result_type, result)
    VALUES (%s, %s, %s, %s, %s, clock_timestamp(), %s, %s)
    ON CONFLICT (key) DO UPDATE
    SET finished_at = excluded.finished_at, result_type = excluded.result_type, result = excluded.result
    WHERE old.result IS NULL
"""
_THIS_ATTEMPT = "key = %s AND attempt = %s AND finished_at IS NULL"


@dataclass(frozen=True)
class Call:
    key: UUID
    thread_id: str
    function: str


@dataclass(frozen=True)
class Recorded:
    """A finished call. `stored` is None where an operator settled it as having run."""

    stored: tuple[str, bytes] | None


class Claim:
    """The right to run a call. It ends with `finish`, `fail` or `withdraw`, or with its process."""

    def __init__(self, call: Call, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection
        self._attempt = (call.key, uuid4())
        # No thread's id holds a NUL, so this is never a thread's lock.
        self._lock = lock_key(f"\0{self._attempt[1]}")
        self._row = (*self._attempt, self._lock, call.thread_id, call.function)

    def take(self) -> bool:
        connection = self._connection
        if not connection.execute(_CLAIM, self._row).rowcount:
            return False
        connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
        connection.execute(WAIT_WITHOUT_TIMEOUTS, ["0"])
        connection.execute(TAKE_LOCK, [self._lock])
        # After a long stall between the row and the lock, an operator may have settled it.
        if connection.execute(f"SELECT FROM pausedesk_effects WHERE {_THIS_ATTEMPT}", self._attempt).rowcount:
            return True
        connection.rollback()
        return False

    def finish(self, stored: tuple[str, bytes]) -> None:
        self._end(_FINISH, (*self._row, *stored))

    def fail(self, error: str) -> None:
        # Unrecorded, the call is in doubt all the same, and the function's own error matters more.
        with suppress(psycopg.OperationalError):
            self._end(
                f"UPDATE pausedesk_effects SET error = %s WHERE {_THIS_ATTEMPT}", (error, *self._attempt)
            )

    def withdraw(self) -> None:
        with suppress(psycopg.OperationalError):
            self._end(f"DELETE FROM pausedesk_effects WHERE {_THIS_ATTEMPT}", self._attempt)

    def _end(self, query: str, values: tuple[object, ...]) -> None:
        try:
            with self._connection:
                self._connection.execute(query, values)
        except psycopg.Error:
            # The connection sat idle while the function ran, and may have been closed meanwhile.
            with connect() as connection:
                connection.execute(query, values)


def recorded(call: Call) -> Recorded | None:
    """The call's result, if it has finished. Raises InDoubt, so that nobody is asked to approve it again."""
    with connect() as connection, _needing_table():
        return _look(connection, call)


def begin(call: Call) -> Claim | Recorded | None:
    """Claim the call, or find its result. None while it is running elsewhere. Raises InDoubt."""
    connection, found = connect(), None
    try:
        with _needing_table():
            claim = Claim(call, connection)
            found = claim if claim.take() else _look(connection, call)
            return found
    finally:
        if not isinstance(found, Claim):
            connection.close()


def _look(connection: psycopg.Connection[Any], call: Call) -> Recorded | None:
    # Twice, because a call can finish between the reading of its row and the reading of the locks.
    for _ in range(2):
        row = connection.execute(_LOOK, [call.key]).fetchone()
        if row is None:
            return None
        finished, running, result_type, result, error, started_at = row
        if finished:
            return Recorded(None if result is None else (result_type, result))
        if running:
            return None
    how = f"raised {error}" if error else "never finished"
    raise InDoubt(
        f"{call.function} started in thread {call.thread_id!r} at {started_at:%Y-%m-%d %H:%M:%S %Z} "
        f"and {how}, so its effect may or may not have happened. It was not run again. "
        f"An operator must find out (its idempotency key is {call.key}) "
        "and settle it on Pausedesk's /ops/ page."
    )


@contextmanager
def _needing_table() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.UndefinedTable:
        raise NotSetUp(
            "The agents' database has no table for @once, so the function was not run. "
            "Call reviews.gate.setup() once, as you call the checkpointer's setup()."
        ) from None
