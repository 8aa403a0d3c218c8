"""The table of @once calls in the agents' database, and what an operator can do with it.

A call is a committed row before its function starts. While the function runs, its process holds an advisory
lock in an open transaction, so an unfinished row with no lock is in doubt. Nothing here needs a session, and
nothing commits on a connection that it is given.
"""

import os
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import psycopg
from psycopg.rows import class_row, tuple_row

from reviews.config.urls import conninfo
from reviews.gate.errors import NotSetUp
from reviews.gate.lock import lock_key

_CREATE = """
    CREATE TABLE pausedesk_effects (
        key uuid PRIMARY KEY,
        attempt uuid NOT NULL,
        lock bigint NOT NULL,
        thread_id text NOT NULL,
        function text NOT NULL,
        started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        finished_at timestamptz,
        error text,
        result_type text,
        result bytea
    );
    CREATE INDEX ON pausedesk_effects USING hash (thread_id);
    CREATE INDEX ON pausedesk_effects (attempt) WHERE finished_at IS NULL;
"""
# The row is committed a moment before its lock is taken, so a very young row counts as running too.
RUNNING = """(
    finished_at IS NULL AND error IS NULL AND (
        started_at > clock_timestamp() - interval '2 seconds'
        OR lock IN (
            SELECT classid::bigint << 32 | objid::bigint FROM pg_locks
            WHERE locktype = 'advisory' AND objsubid = 1 AND granted
        )
    )
)"""
_IN_DOUBT = f"finished_at IS NULL AND NOT {RUNNING}"

_url: str | None = None


@dataclass(frozen=True)
class DoubtfulCall:
    """A call that started, never finished, and is not running now."""

    attempt: UUID  # What settle() takes. Unlike the key, it is new each time that the function is started.
    key: UUID  # The idempotency key, to look up downstream.
    thread_id: str
    function: str
    started_at: datetime
    error: str | None  # The class of the exception that it raised. None if its process died.


def setup(url: str | None = None) -> None:
    """Create @once's table in the agents' database, unless it is there.

    This process then uses `url` for @once. By default it is PAUSEDESK_CHECKPOINTS_URL.
    """
    global _url
    with connect(url) as connection, connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [lock_key("\0setup")])
        if not is_set_up(connection):
            connection.execute(_CREATE)
    _url = url


def connect(url: str | None = None) -> psycopg.Connection[Any]:
    url = url or _url or os.environ.get("PAUSEDESK_CHECKPOINTS_URL")
    if not url:
        raise NotSetUp(
            "@once needs the agents' database: call reviews.gate.setup(url), "
            "or set PAUSEDESK_CHECKPOINTS_URL."
        )
    return psycopg.connect(conninfo(url), autocommit=True, prepare_threshold=None)


def is_set_up(connection: psycopg.Connection[Any]) -> bool:
    with connection.cursor(row_factory=tuple_row) as cursor:
        cursor.execute("SELECT to_regclass('pausedesk_effects') IS NOT NULL", prepare=False)
        return cursor.fetchone() == (True,)


def in_doubt(connection: psycopg.Connection[Any], limit: int = 200) -> list[DoubtfulCall]:
    """The calls that wait for an operator, oldest first. Empty where the table was never created."""
    if not is_set_up(connection):
        return []
    with connection.cursor(row_factory=class_row(DoubtfulCall)) as cursor:
        return cursor.execute(
            "SELECT attempt, key, thread_id, function, started_at, error FROM pausedesk_effects "
            f"WHERE {_IN_DOUBT} ORDER BY started_at LIMIT %s",
            [limit],
            prepare=False,
        ).fetchall()


def settle(connection: psycopg.Connection[Any], attempt: UUID, *, ran: bool) -> bool:
    """Record what an operator found out. False if that attempt is not in doubt (any more).

    If it ran, a repeat of the call returns None. If it did not, the next call runs the function.
    """
    change = "UPDATE pausedesk_effects SET finished_at = now()" if ran else "DELETE FROM pausedesk_effects"
    # With the call's own lock, so that a stalled caller that wakes waits for this to commit.
    query = f"""
        {change} WHERE attempt = %s AND finished_at IS NULL
        AND CASE WHEN attempt = %s AND {_IN_DOUBT} THEN pg_try_advisory_xact_lock(lock) END
    """
    return is_set_up(connection) and connection.execute(query, [attempt] * 2, prepare=False).rowcount == 1


def forget(connection: psycopg.Connection[Any], thread_id: str) -> int:
    """Delete a thread's finished calls and their results, as when the thread is deleted. Returns how many."""
    query = "DELETE FROM pausedesk_effects WHERE thread_id = %s AND finished_at IS NOT NULL"
    return connection.execute(query, [str(thread_id)], prepare=False).rowcount if is_set_up(connection) else 0
