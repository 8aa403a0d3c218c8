"""Two locks on a thread: a brief one on its rows here, and the long one that covers a run of its graph."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from django.db import connection, transaction

from reviews.gate.lock import lock_key

ROWS_LOCK = 0x70617574
PING_EVERY = 0.5  # seconds
OUTAGE_PATIENCE = 6  # seconds for which a run goes on while its lock cannot be confirmed


@contextmanager
def changing(thread_ids: Collection[str]) -> Iterator[None]:
    """The transaction in which these threads' pauses are read and changed."""
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(pg_advisory_xact_lock(%s, key)) FROM"
                " (SELECT DISTINCT hashtext(id) AS key FROM unnest(%s::text[]) AS id ORDER BY key) keys",
                [ROWS_LOCK, list(thread_ids)],
            )
        yield


class ThreadLocks:
    """One session holds all of a worker's thread locks, so a slow graph ties up no connection."""

    def __init__(self) -> None:
        self._session: psycopg.Connection[Any] | None = None
        self._mutex = threading.RLock()
        self._held: dict[str, bool] = {}  # false once a lock was lost and someone else took it
        self._confirmed = 0.0

    @contextmanager
    def hold(self, thread_id: str) -> Iterator[bool]:
        """Yields False at once if the thread is locked, here or elsewhere."""
        with self._mutex:
            taken = thread_id not in self._held and self._try(self._connect(), thread_id)
            if taken:
                self._held[thread_id] = True
        try:
            yield taken
        finally:
            if taken:
                self._release(thread_id)

    def is_held(self, thread_id: str) -> bool:
        with self._mutex:
            if time.monotonic() - self._confirmed > PING_EVERY:
                with suppress(psycopg.OperationalError):
                    self._connect().execute("")
                    self._confirmed = time.monotonic()
            return self._held[thread_id] and time.monotonic() - self._confirmed < OUTAGE_PATIENCE

    def commit(self, thread_id: str, statement: str, parameters: list[Any]) -> bool:
        """Change one row on the connection that holds the lock: if that commits, the lock was held."""
        with self._mutex, suppress(psycopg.OperationalError):
            session = self._connect()
            return self._held[thread_id] and session.execute(statement, parameters).rowcount == 1
        return False

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _release(self, thread_id: str) -> None:
        with self._mutex, suppress(psycopg.OperationalError):
            if self._held.pop(thread_id) and self._session:
                self._session.execute("SELECT pg_advisory_unlock(%s)", [lock_key(thread_id)])

    def _connect(self) -> psycopg.Connection[Any]:
        """After a restart of the database, take back the locks that runs are still relying on."""
        if self._session is None or self._session.closed:
            self._session = psycopg.connect(**connection.get_connection_params(), autocommit=True)
            self._held = {name: held and self._try(self._session, name) for name, held in self._held.items()}
        return self._session

    def _try(self, session: psycopg.Connection[Any], thread_id: str) -> bool:
        taken = session.execute("SELECT pg_try_advisory_lock(%s)", [lock_key(thread_id)]).fetchone()
        self._confirmed = time.monotonic()
        return taken == (True,)
