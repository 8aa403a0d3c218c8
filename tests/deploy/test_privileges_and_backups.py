"""The SQL and the commands of docs/deploying.md, as they are written there."""

import psycopg
import pytest

from reviews import gate
from tests.deploy.support import Database, run_sql
from tests.support.desk import Application, parse_config
from tests.support.endurance import Api
from tests.support.processes import wait_until
from tests.team.support import GRAPH

CONFIG = GRAPH + '[graphs.paying]\npath = "tests.deploy.graphs:paying"\n'


@pytest.fixture
def database(own_postgres):
    return Database(own_postgres)


def approve(api, thread_id):
    (pause,) = api.pauses(thread_id)
    assert api.decide(pause)[0] == 202
    wait_until(lambda: api.pauses(thread_id)[0]["status"] != "delivering", "the delivery")
    assert api.pauses(thread_id)[0]["status"] == "delivered"


def test_the_role_cannot_delete_threads_or_change_the_agents_schema(database):
    for query in ("DELETE FROM checkpoints", "DROP TABLE checkpoints", "CREATE TABLE public.sample ()"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            run_sql(database.url, query)


def test_the_grants_are_enough_for_once_and_the_trigger_and_a_restored_backup_carries_on(
    database, site, tmp_path, monkeypatch
):
    monkeypatch.setattr(gate.effects, "_url", None)
    gate.setup(database.owner_url)
    database.grant("pausedesk_effects")
    database.shell("trigger install", tmp_path)
    database.grant("pausedesk_changes")
    application = Application(database.owner_url, parse_config(CONFIG), tmp_path)
    running = site(CONFIG, database_url=database.url)
    api = Api(running, running.token())
    wait_until(lambda: "A runner is ready" in running.log, "the worker")

    paid, waiting = application.start("paying", payload=40), application.start()
    wait_until(lambda: len(running.sql("SELECT 1 FROM reviews_pause")) == 2, "the pauses")
    approve(api, paid)
    wait_until(lambda: not database.as_admin("SELECT 1 FROM pausedesk_changes"), "the trigger to be read")
    running.sql("INSERT INTO django_session VALUES ('live', '', now() + interval '1 hour')")
    head = database.shell("pg_dump --format", running.directory).split()[-1]

    running.kill()
    database.postgres.drop_database("agents")
    database.create()
    assert "Verified" in database.shell("pausedesk restored", running.directory, HEAD=head)
    running.start()
    approve(api, waiting)

    assert [len(application.notes("effect", thread_id)) for thread_id in (paid, waiting)] == [1, 1]
    assert running.sql("SELECT 1 FROM django_session") == []
    assert running.run("audit", "verify", "--head", head).returncode == 0
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="cannot be changed"):
        running.sql("DELETE FROM reviews_event")


@pytest.mark.parametrize("whole", [True, False])
def test_a_verdict_that_was_on_its_way_in_a_backup_is_not_delivered_again(whole, database, site, tmp_path):
    application = Application(database.owner_url, parse_config(GRAPH), tmp_path)
    running = site(GRAPH, database_url=database.url, worker=False)
    api, folder, thread_id = Api(running, running.token()), running.directory, application.start()
    assert running.run("sweep").returncode == 0  # With no worker, it lists the pause itself.
    assert api.decide(*api.pauses(thread_id))[0] == 202
    head = database.shell("pg_dump --format", folder).split()[-1]
    running.spawn("worker")
    wait_until(lambda: api.pauses(thread_id)[0]["status"] == "delivered", "the delivery")

    running.kill()
    if whole:
        database.postgres.drop_database("agents")
        database.create()
        listed = database.shell("pausedesk restored", folder, HEAD=head)
    else:
        database.shell("DROP SCHEMA", folder)
        listed = running.run("restored").stdout
    running.start()
    later = application.start()
    wait_until(lambda: api.pauses(later), "the next pause")
    approve(api, later)

    assert f"in_doubt\tplain\t{thread_id}\t" in listed
    assert api.pauses(thread_id)[0]["status"] == "in_doubt"
    assert len(application.notes("effect", thread_id)) == 1
