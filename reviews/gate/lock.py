"""The thread's lock: whoever holds it is the only one resuming that thread."""

import hashlib
import math
import os

import psycopg

from reviews.config.urls import conninfo

# A holder sits idle in its transaction for as long as the graph runs, so the server must not time it out.
WAIT_WITHOUT_TIMEOUTS = """
    SELECT set_config(name, CASE name WHEN 'lock_timeout' THEN %s ELSE '0' END, true) FROM pg_settings
    WHERE name IN
        ('lock_timeout', 'statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')
"""
TAKE_LOCK = "SELECT pg_advisory_xact_lock(%s)"


class ThreadBusy(TimeoutError):
    """Someone else held the thread's lock for the whole wait."""


def lock_key(thread_id: str) -> int:
    """The thread's key for PostgreSQL's single-argument advisory locks: a signed 64-bit integer."""
    hashed = hashlib.blake2b(str(thread_id).encode(), digest_size=8, person=b"pausedesk.thread")
    return int.from_bytes(hashed.digest(), signed=True)


class ThreadLock:
    """One hold on a thread's lock. It lasts as long as a transaction, so it ends with a dead process."""

    def __init__(self, thread_id: str, url: str, timeout: float | None) -> None:
        self._thread_id = thread_id
        self._conninfo = conninfo(url)
        self._timeout = timeout
        # To PostgreSQL, a lock_timeout of 0 means for ever.
        self._wait_ms = "0" if timeout is None else str(max(1, math.ceil(timeout * 1000)))

    def __enter__(self) -> None:
        connection = psycopg.connect(self._conninfo, prepare_threshold=None)
        try:
            connection.execute(WAIT_WITHOUT_TIMEOUTS, [self._wait_ms])
            connection.execute(TAKE_LOCK, [lock_key(self._thread_id)])
        except BaseException as error:
            connection.close()
            self._raise_if_busy(error)
            raise
        self._connection = connection

    def __exit__(self, *exc_info: object) -> None:
        with self._connection:
            pass

    async def __aenter__(self) -> None:
        connection = await psycopg.AsyncConnection.connect(self._conninfo, prepare_threshold=None)
        try:
            await connection.execute(WAIT_WITHOUT_TIMEOUTS, [self._wait_ms])
            await connection.execute(TAKE_LOCK, [lock_key(self._thread_id)])
        except BaseException as error:
            await connection.close()
            self._raise_if_busy(error)
            raise
        self._async_connection = connection

    async def __aexit__(self, *exc_info: object) -> None:
        async with self._async_connection:
            pass

    def _raise_if_busy(self, error: BaseException) -> None:
        if isinstance(error, psycopg.errors.LockNotAvailable):
            raise ThreadBusy(
                f"Thread {self._thread_id!r} is being resumed by someone else: "
                f"its lock was still held after {self._timeout} s."
            ) from None


def thread_lock(thread_id: str, url: str | None = None, timeout: float | None = 60) -> ThreadLock:
    """Hold a thread's lock in a `with` or `async with` block, so that Pausedesk does not resume it too.

    `url` is Pausedesk's own database: by default PAUSEDESK_DATABASE_URL, else PAUSEDESK_CHECKPOINTS_URL.
    Raises ThreadBusy after `timeout` seconds; None waits for ever. The lock is not re-entrant.
    """
    url = url or os.environ.get("PAUSEDESK_DATABASE_URL") or os.environ.get("PAUSEDESK_CHECKPOINTS_URL")
    if not url:
        raise ValueError(
            "thread_lock() needs Pausedesk's database: pass url=, "
            "or set PAUSEDESK_DATABASE_URL or PAUSEDESK_CHECKPOINTS_URL."
        )
    return ThreadLock(thread_id, url, timeout)
