"""The agents' database as teams really run it."""

import warnings

import psycopg
import pytest
from langgraph.checkpoint.postgres import ShallowPostgresSaver

from reviews.config.urls import conninfo
from reviews.models import Heartbeat
from reviews.runtime.checkpoints import Checkpoints, Unreachable
from reviews.runtime.reader import Reader
from tests.support.pooler import pgbouncer
from tests.support.postgres import set_up_checkpointer

BOTH_KINDS = ("builder", "async_builder")


def test_sync_and_async_graphs_resume_through_pgbouncer_in_transaction_mode(connect, agents_url, tmp_path):
    with pgbouncer(agents_url, tmp_path) as url:
        with psycopg.connect(url) as one, psycopg.connect(url) as other:
            backends = {session.execute("SELECT pg_backend_pid()").fetchone() for session in (one, other)}
        team = connect(url)
        # Enough for psycopg to start preparing statements, if it were allowed to.
        outcomes = [team.carry_out(team.pause(graph)) for graph in BOTH_KINDS * 4]

    assert len(backends) == 2
    assert outcomes == [[True]] * 8


def test_tables_in_another_schema_are_used_and_public_is_left_alone(connect, new_database):
    url = new_database()
    with psycopg.connect(url) as session:
        session.execute('CREATE SCHEMA "Agent State"')
    url = f"{url}{'&' if '?' in url else '?'}schema=Agent%20State"
    own_url = set_up_checkpointer(conninfo(url))
    team = connect(url.replace("postgresql://", "postgresql+asyncpg://"))
    team.url = own_url

    assert [team.carry_out(team.pause(graph)) for graph in BOTH_KINDS] == [[True], [True]]
    with psycopg.connect(own_url) as session:
        assert session.execute("SELECT FROM pg_tables WHERE schemaname = 'public'").fetchall() == []


def test_idle_connections_that_the_server_closed_are_replaced_unseen(team):
    for graph in BOTH_KINDS:
        team.carry_out(team.pause(graph))
    pauses = [team.pause(graph) for graph in BOTH_KINDS]
    with psycopg.connect(team.url) as session:
        closed = session.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND application_name = 'pausedesk'"
        ).fetchall()

    assert len(closed) >= 3
    assert [team.carry_out(pause) for pause in pauses] == [[True], [True]]
    assert team.pending() == []
    assert Heartbeat.objects.get(name=Heartbeat.WATCHER).error == ""


@pytest.mark.parametrize("read", [lambda found: found.heads(["1"]), lambda found: list(found.scan())])
def test_the_shallow_saver_is_named(new_database, read):
    url = new_database()
    with warnings.catch_warnings(action="ignore"), ShallowPostgresSaver.from_conn_string(url) as saver:
        saver.setup()
    checkpoints = Checkpoints(url, Reader())

    with checkpoints.pool, pytest.raises(Unreachable, match="ShallowPostgresSaver"):
        read(checkpoints)
