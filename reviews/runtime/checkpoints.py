"""Set-based reads of the agents' checkpoint tables. Nothing here writes to them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

import psycopg
from psycopg_pool import PoolTimeout

from reviews.config.urls import conninfo
from reviews.runtime import database
from reviews.runtime.heads import Head, find_asked
from reviews.runtime.reader import Reader
from reviews.runtime.steps import Step

# One statement, so that a thread's root and its subgraphs come from one snapshot.
HEADS = """
SELECT t.id, s.checkpoint_ns, s.checkpoint_id, s.is_head,
       s.checkpoint ->> 'ts', s.metadata, s.origin, s.channels,
       sends.type, sends.blob, s.age, w.tasks, w.paths, w.channels, w.types, w.blobs, w.ages
FROM unnest(%s::text[]) AS t (id)
CROSS JOIN LATERAL (
    SELECT checkpoint_id, checkpoint, metadata FROM checkpoints
    WHERE thread_id = t.id AND checkpoint_ns = '' ORDER BY checkpoint_id DESC LIMIT 1
) root
CROSS JOIN LATERAL (
    SELECT '' AS checkpoint_ns, root.checkpoint_id, true AS is_head, root.checkpoint, root.metadata,
           (SELECT metadata || jsonb_build_object('checkpoint_id', checkpoint_id) FROM checkpoints
            WHERE thread_id = t.id AND checkpoint_ns = '' AND metadata ->> 'source' = 'input'
            ORDER BY checkpoint_id DESC LIMIT 1) AS origin,
           ARRAY(SELECT jsonb_object_keys(root.checkpoint -> 'channel_versions')) AS channels, 0 AS age
    UNION ALL
    SELECT checkpoint_ns, checkpoint_id, is_head, checkpoint, NULL, NULL, NULL, age
    FROM (
        SELECT checkpoint_ns, checkpoint_id, checkpoint, age(xmin) AS age,
               checkpoint_id = max(checkpoint_id) OVER (PARTITION BY checkpoint_ns) AS is_head,
               metadata -> 'parents' ->> '' = root.checkpoint_id AS is_current
        FROM checkpoints
        WHERE thread_id = t.id AND checkpoint_ns > ''
          AND (metadata -> 'parents' ->> '' = root.checkpoint_id OR split_part(checkpoint_ns, '|', 1) !~ ':')
    ) child WHERE is_head OR is_current
) s
CROSS JOIN LATERAL (
    SELECT array_agg(task_id) AS tasks, array_agg(task_path) AS paths, array_agg(channel) AS channels,
           array_agg(type) AS types, array_agg(CASE WHEN idx IN (-3, -4) THEN blob END) AS blobs,
           array_agg(age(xmin)) AS ages, bool_or(idx = -3) AS asked
    FROM checkpoint_writes
    WHERE thread_id = t.id AND checkpoint_ns = s.checkpoint_ns AND checkpoint_id = s.checkpoint_id
) w
LEFT JOIN LATERAL (
    SELECT type, blob FROM checkpoint_blobs
    WHERE w.asked AND thread_id = t.id AND checkpoint_ns = s.checkpoint_ns AND channel = '__pregel_tasks'
      AND version = s.checkpoint -> 'channel_versions' ->> '__pregel_tasks' AND blob IS NOT NULL
    LIMIT 1
) sends ON true
WHERE s.is_head OR w.asked
"""

AMONG = "(%(threads)s::text[] IS NULL OR thread_id = ANY (%(threads)s::text[]))"
NO_NEWER = """NOT EXISTS (
    SELECT FROM checkpoints newer
    WHERE newer.thread_id = c.thread_id AND newer.checkpoint_ns = '' AND newer.checkpoint_id > c.checkpoint_id
)"""
SAME = "thread_id = c.thread_id AND checkpoint_ns = '' AND checkpoint_id = c.checkpoint_id"
SINCE = "thread_id = c.thread_id AND checkpoint_id >= c.checkpoint_id"

# Checkpoint ids are no watermark: a slow node and a node's second question both write under an old one.
# A row's xmin changes whenever it is written, so their sum tells that a thread has changed.
SCAN = f"""
SELECT thread_id, sum(written)::bigint, sum(size)::bigint FROM (
    -- A question is often stored before its checkpoint, and a task can finish without touching its question.
    SELECT thread_id, size, written
        + (SELECT count(*) FROM checkpoints WHERE {SAME})
        + (SELECT count(*) FROM checkpoint_writes WHERE {SAME}) AS written
    FROM (
        SELECT thread_id, checkpoint_id, sum(xmin::text::bigint) AS written, sum(octet_length(blob)) AS size
        FROM checkpoint_writes c WHERE idx < 0 AND checkpoint_ns = '' AND {AMONG} AND {NO_NEWER}
        GROUP BY thread_id, checkpoint_id
    ) c
    UNION ALL
    -- A static breakpoint leaves no row: these threads merely have the way to one open.
    -- A subgraph comes to one under the same root checkpoint, so what was written since counts too.
    SELECT thread_id, 0, xmin::text::bigint
        + (SELECT count(*) FROM checkpoints WHERE {SINCE})
        + (SELECT count(*) FROM checkpoint_writes WHERE {SINCE})
    FROM checkpoints c
    WHERE cardinality(%(gates)s::text[]) > 0 AND checkpoint_ns = '' AND {AMONG} AND {NO_NEWER}
      AND (checkpoint -> 'updated_channels' ?| %(gates)s::text[]
           OR metadata ->> 'source' IN ('update', 'fork'))
) found GROUP BY thread_id
"""

# A third of a scan's cost: every row of a transaction that had not ended at the last look, and no join.
OLDEST_RUNNING = "SELECT pg_snapshot_xmin(pg_current_snapshot())::xid::text"
WRITTEN_SINCE = """
SELECT thread_id FROM checkpoint_writes
WHERE idx < 0 AND age(xmin) <= (SELECT age(%(since)s::xid)) AND checkpoint_ns = ''
UNION
SELECT thread_id FROM checkpoints
WHERE %(gated)s AND age(xmin) <= (SELECT age(%(since)s::xid))
"""


class Unreachable(Exception):
    """The checkpointer cannot be read. The message names the cause and holds no password."""


class Sighting(NamedTuple):
    """A thread that may be paused. `mark` changes when its rows do."""

    thread_id: str
    mark: int | None
    size: int


class Checkpoints:
    def __init__(self, url: str, reader: Reader, *, timeout: float = 2) -> None:
        self.url, self.reader = url, reader
        self.pool = database.pool(url, timeout=timeout)

    def heads(self, thread_ids: Collection[str]) -> dict[str, Head]:
        """The head of each of these threads that exists."""
        with self.connection() as connection:
            rows = connection.execute(HEADS, [list(thread_ids)], binary=True).fetchall()
        rows.sort(key=lambda row: row[:2])
        return {thread_id: self._head(list(group)) for thread_id, group in groupby(rows, lambda row: row[0])}

    def head(self, thread_id: str) -> Head | None:
        return self.heads([thread_id]).get(thread_id)

    def scan(self, gate_channels: Collection[str] = (), among: list[str] | None = None) -> Iterator[Sighting]:
        """Every thread that may be paused. `gate_channels` lead to the static breakpoints to look for."""
        parameters = {"gates": list(gate_channels), "threads": among}
        with self._scanning() as connection:
            found = connection.execute(SCAN, parameters, binary=True, prepare=False)
        return map(Sighting._make, found)

    def written_since(self, since: str, *, gated: bool) -> tuple[list[str], str]:
        """Threads that may have paused since an earlier call, and what to give the next as `since`."""
        with self._scanning() as connection:
            (now,) = connection.execute(OLDEST_RUNNING).fetchall()[0]
            if not since:
                return [], now
            found = connection.execute(WRITTEN_SINCE, {"since": since, "gated": gated}, prepare=False)
        return [thread_id for (thread_id,) in found], now

    @contextmanager
    def _scanning(self) -> Iterator[psycopg.Connection[Any]]:
        with self.connection() as connection, connection.transaction():
            # The watcher paces itself by the time that a scan takes, which is its cost only in one process.
            connection.execute(
                "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL jit = off", prepare=False
            )
            yield connection

    @contextmanager
    def connection(self) -> Iterator[psycopg.Connection[Any]]:
        try:
            with self.pool.connection() as connection:
                yield connection
        except PoolTimeout:
            raise Unreachable(self._why_no_connection()) from None
        except psycopg.errors.UndefinedTable:
            raise Unreachable(
                "The agents' database has no checkpoint tables on its search path. Check "
                "PAUSEDESK_CHECKPOINTS_URL; for another schema, add ?options=-csearch_path%3DNAME to it."
            ) from None
        except psycopg.errors.UndefinedColumn as error:
            shallow = "checkpoint_id" in str(error.diag.message_primary)
            raise Unreachable(
                "These tables belong to ShallowPostgresSaver, which keeps too little. Use PostgresSaver."
                if shallow
                else "The checkpoint tables are out of date. Have the application call its saver's setup()."
            ) from None
        except (psycopg.OperationalError, psycopg.errors.InsufficientPrivilege) as error:
            raise Unreachable(f"The agents' database cannot be read: {_first_line(error)}") from None

    def _why_no_connection(self) -> str:
        try:
            psycopg.connect(conninfo(self.url)).close()
        except psycopg.Error as error:
            return f"The agents' database cannot be reached: {_first_line(error)}"
        return "The agents' database is slow to give a connection."

    def _head(self, rows: list[Any]) -> Head:
        steps = []
        for row in rows:
            steps.append(step := Step(row[1], row[2], row[3], datetime.fromisoformat(row[4]), row[10]))
            if row[11]:
                step.read(zip(*row[11:], strict=True), row[8:10] if row[9] else None, self.reader)
        thread_id, _, checkpoint_id, _, _, metadata, origin, channels = rows[0][:8]
        return Head(
            thread_id=thread_id,
            checkpoint_id=checkpoint_id,
            written_at=steps[0].written_at,
            metadata=metadata,
            origin=origin or {},
            channels=frozenset(channels),
            steps=steps,
            asked=find_asked(steps),
        )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
