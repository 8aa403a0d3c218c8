"""Large checkpointers, made by running real threads and copying their rows."""

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.types import Command

from tests.benchmarks import agents

TEMPLATES = 70
TABLES = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")
NUMBERED = """CASE WHEN position('########' IN blob) > 0 THEN overlay(
    blob PLACING convert_to(lpad(n::text, 8, '0'), 'UTF8') FROM position('########' IN blob)) ELSE blob END"""
# One thread every few seconds, up to the present.
TIMED = "jsonb_set(checkpoint, '{ts}', to_jsonb(now() - (%(last)s - n) * %(gap)s * interval '1 s'))"
COLUMNS = {
    "checkpoints": f"checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, {TIMED}, metadata",
    "checkpoint_blobs": f"checkpoint_ns, channel, version, type, {NUMBERED}",
    "checkpoint_writes": f"checkpoint_ns, checkpoint_id, task_id, idx, channel, type, {NUMBERED}, task_path",
}
SPAN = 20 * 3600  # seconds over which the threads were started


def config(thread_id, **more):
    return {"configurable": {"thread_id": thread_id}, **more}


def seed(url, threads):
    """Every tenth thread is paused. The others were paused once, and were answered."""
    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        graph = agents.payments.compile(saver)
        for number in range(TEMPLATES):
            for kind in ("paused", "done"):
                graph.invoke({"payload": agents.payload(number)}, config(f"{kind}-{number}"))
            graph.invoke(Command(resume={"approved": True}), config(f"done-{number}"))
    with psycopg.connect(url, autocommit=True) as database:
        for table in TABLES:
            database.execute(f"CREATE TABLE sample_{table} AS TABLE {table}; TRUNCATE {table}")
        which = f"CASE WHEN n %% 10 = 0 THEN 'paused-' ELSE 'done-' END || n / 10 %% {TEMPLATES}"
        _copy(database, "'order-' || md5(n::text)::uuid", which, threads, SPAN / threads)
        database.execute("VACUUM ANALYZE")


def reset(database):
    """Back to what `seed` left."""
    database.execute("DROP SCHEMA IF EXISTS pausedesk CASCADE")
    for table in TABLES:
        database.execute(f"DELETE FROM {table} WHERE thread_id NOT LIKE 'order-%'")
    database.execute("VACUUM ANALYZE")


def add_paused(url, prefix, count):
    """More paused threads, named by `prefix` and a number from 1."""
    with psycopg.connect(url) as database:
        _copy(database, f"'{prefix}' || n", f"'paused-' || n %% {TEMPLATES}", count, 0)
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _copy(database, name, template, last, gap):
    for table in TABLES:
        database.execute(
            f"INSERT INTO {table} SELECT {name}, {COLUMNS[table]}"
            f" FROM generate_series(1, %(last)s) n JOIN sample_{table} ON thread_id = {template}",
            {"last": last, "gap": gap},
        )
