"""Bringing Pausedesk's tables up to date."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from console import secret_key
from console.database.address import SCHEMA
from reviews.config.errors import ConfigError
from reviews.workflow import release

logger = logging.getLogger(__name__)

MIGRATION_LOCK = (0x70617573, 0x6D696772)


def migrate() -> None:
    """Apply what is missing, and take up the shared key. With nothing missing this runs no DDL."""
    with migration_lock():
        executor = MigrationExecutor(connection)
        if executor.loader.applied_migrations:
            release.require_current()
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            logger.info("Updating the tables in schema %s.", SCHEMA)
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)
        secret_key.adopt()
    connection.close()


@contextmanager
def migration_lock() -> Iterator[None]:
    """Make sure of the schema, and keep other Pausedesk processes from migrating meanwhile."""
    with _connect() as session:
        session.execute("SELECT pg_advisory_lock(%s, %s)", MIGRATION_LOCK)
        if not session.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [SCHEMA]).fetchall():
            try:
                session.execute(f"CREATE SCHEMA {SCHEMA}")
            except psycopg.errors.InsufficientPrivilege:
                raise ConfigError(
                    f"{settings.ENV.database_variable}: this user may not create Pausedesk's schema. Have "
                    f'the database\'s owner run: CREATE SCHEMA {SCHEMA} AUTHORIZATION "{session.info.user}"'
                ) from None
        yield


def _connect() -> psycopg.Connection:
    """Connect without the pool, which would report a timeout in place of the cause."""
    try:
        return psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        cause = " ".join(str(error).splitlines()[0].removeprefix("connection failed: ").split())
        if "unsupported startup parameter" in cause:
            cause = "it is behind a pooler. Set PAUSEDESK_DATABASE_URL to a direct connection"
        variable = settings.ENV.database_variable
        raise ConfigError(f"Cannot reach the database in {variable}: {cause}.") from None
