"""One PostgreSQL for each test process, started when a test first needs it."""

import itertools
import tempfile
from pathlib import Path

import psycopg
import pytest
from django.conf import settings
from django.db import connection
from django.test import TransactionTestCase

from console.database import schema
from console.database.address import django_database
from console.postgres import LocalPostgres

# Copied for each new database: the checkpointer's tables, and those with Pausedesk's too.
CHECKPOINTER, MIGRATED = "checkpointer", "migrated"
numbers = itertools.count(1)

# Deleting is far quicker than truncating. As a replica, the session skips the triggers that guard
# events and foreign keys.
EMPTY_TABLES = """
DO $$ DECLARE name text; BEGIN
    SET LOCAL session_replication_role = replica;
    FOR name IN SELECT tablename FROM pg_tables
        WHERE schemaname = 'pausedesk' AND tablename NOT IN ('django_migrations', 'django_content_type')
    LOOP EXECUTE format('DELETE FROM pausedesk.%I', name); END LOOP;
END $$
"""


@pytest.fixture(scope="session")
def postgres():
    """The shared cluster. A test that stops or restarts a database takes `own_postgres`."""
    with (
        tempfile.TemporaryDirectory(prefix="pausedesk-tests-") as directory,
        LocalPostgres(Path(directory), durable=False) as cluster,
    ):
        yield cluster


@pytest.fixture
def own_postgres():
    with (
        tempfile.TemporaryDirectory(prefix="pausedesk-tests-") as directory,
        LocalPostgres(Path(directory), durable=False) as cluster,
    ):
        yield cluster


def set_up_checkpointer(url):
    from langgraph.checkpoint.postgres import PostgresSaver

    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
    return url


@pytest.fixture(scope="session")
def checkpointer_template(postgres):
    set_up_checkpointer(postgres.create_database(CHECKPOINTER))
    return CHECKPOINTER


@pytest.fixture
def new_database(postgres):
    """Makes databases that last for one test, and returns their URLs."""
    names = []

    def make(template="template1"):
        names.append(f"test_{next(numbers)}")
        return postgres.create_database(names[-1], template=template)

    yield make
    for name in names:
        postgres.drop_database(name)


@pytest.fixture(scope="session")
def agents_database(postgres, checkpointer_template):
    settings.ENV.checkpoints_url = postgres.create_database("agents", template=checkpointer_template)
    return settings.ENV.checkpoints_url


@pytest.fixture
def agents_url(agents_database, monkeypatch):
    """The agents' database, with the checkpointer's tables and no rows. For DDL, take `new_database`."""
    with psycopg.connect(agents_database) as agents:
        agents.execute("DELETE FROM checkpoints; DELETE FROM checkpoint_blobs; DELETE FROM checkpoint_writes")
    monkeypatch.setattr(settings.ENV, "checkpoints_url", agents_database)
    monkeypatch.setenv("PAUSEDESK_CHECKPOINTS_URL", agents_database)
    return agents_database


def point_django_at(url):
    connection.close()
    connection.close_pool()
    settings.ENV.database_url = url
    connection.settings_dict.update(django_database(settings.ENV))


@pytest.fixture(scope="session")
def django_db_setup(postgres, agents_database, django_db_blocker):
    """In place of pytest-django's own: Pausedesk's schema, made the way that `serve` makes it."""
    with django_db_blocker.unblock():
        point_django_at(postgres.create_database(MIGRATED, template=CHECKPOINTER))
        schema.migrate()
        connection.close_pool()
        point_django_at(postgres.create_database("pausedesk", template=MIGRATED))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", empty_tables)
        yield
    with django_db_blocker.unblock():
        connection.close()
        connection.close_pool()


def empty_tables(test_case):
    with connection.cursor() as cursor:
        cursor.execute(EMPTY_TABLES)
