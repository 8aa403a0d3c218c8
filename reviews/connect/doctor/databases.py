"""The two databases. Each check returns whether later ones can use what it looked at."""

from collections.abc import Generator, Iterator
from typing import Any

import psycopg
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviews.config.errors import ConfigError
from reviews.connect.findings import Finding
from reviews.payloads.text import counted
from reviews.runtime.checkpoints import Checkpoints, Unreachable
from reviews.runtime.database import is_pooled
from reviews.runtime.reader import Reader
from reviews.workflow import release

Check = Generator[Finding, None, bool]
OLDEST = 15
MISSING_RIGHTS = """
SELECT DISTINCT "right" FROM unnest(ARRAY['checkpoints', 'checkpoint_blobs', 'checkpoint_writes']) name,
    unnest(ARRAY['INSERT', 'UPDATE']) "right"
WHERE NOT has_table_privilege(name, "right") AND (name, "right") <> ('checkpoint_blobs', 'UPDATE') ORDER BY 1
"""
MAY_CREATE = """
SELECT coalesce((SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = 'pausedesk'),
                has_database_privilege(current_database(), 'CREATE'))
"""
DIRECT = "Set PAUSEDESK_DATABASE_URL to a direct connection. The agents' URL may stay behind the pooler."


def agents() -> Check:
    if not settings.ENV.checkpoints_url:
        mend = "Set it to the URL that the application gives PostgresSaver."
        yield Finding("FAIL", "PAUSEDESK_CHECKPOINTS_URL is not set.", mend)
        return False
    try:
        checkpoints = Checkpoints(settings.ENV.checkpoints_url, Reader())
        with checkpoints.pool:
            checkpoints.heads([])
            with checkpoints.connection() as session:
                yield from _rights(session)
    except (ConfigError, Unreachable) as error:
        yield Finding("FAIL", "PAUSEDESK_CHECKPOINTS_URL gives no checkpoints.", str(error))
        return False
    return True


def own() -> Check:
    if not settings.ENV.database_url and not settings.ENV.checkpoints_url:
        return False
    try:
        session = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        cause = str(error).strip().partition("\n")[0]
        variable = settings.ENV.database_variable
        mend = DIRECT if "startup parameter" in cause else f"Check {variable}, and that the server is up."
        yield Finding("FAIL", f"Pausedesk's own database cannot be reached: {cause}", mend)
        return False
    with session:
        if is_pooled(session):
            yield Finding(
                "FAIL", "Pausedesk's own database is behind a pooler, where locks do not hold.", DIRECT
            )
            return False
        if (version := session.info.server_version // 10_000) < OLDEST:
            yield Finding(
                "FAIL", f"Pausedesk's own database is PostgreSQL {version}.", f"Use {OLDEST} or later."
            )
            return False
        return (yield from _tables(session))


def _rights(session: psycopg.Connection[Any]) -> Iterator[Finding]:
    user, name = session.info.user, session.info.dbname
    if session.execute("SHOW transaction_read_only").fetchone() == ("on",):
        yield Finding(
            "FAIL",
            "The agents' database is read-only, so a resumed run could not be saved.",
            "Point PAUSEDESK_CHECKPOINTS_URL at the primary.",
        )
    elif missing := ", ".join(right for (right,) in session.execute(MISSING_RIGHTS)):
        yield Finding(
            "FAIL",
            f"{user} may not write checkpoints, so a resumed run could not be saved.",
            f'GRANT {missing} ON checkpoints, checkpoint_blobs, checkpoint_writes TO "{user}";',
        )
    else:
        way = ", through a pooler" if is_pooled(session) else ""
        yield Finding("ok", f"The checkpoints in {name} can be read and written{way}.")


def _tables(session: psycopg.Connection[Any]) -> Check:
    executor = MigrationExecutor(connection)
    try:
        if executor.loader.applied_migrations:
            release.require_current()
    except release.Outdated as error:
        yield Finding("FAIL", "This release is older than its tables.", str(error))
        return False
    if not (pending := executor.migration_plan(executor.loader.graph.leaf_nodes())):
        yield Finding("ok", f"Pausedesk's tables in {session.info.dbname} are up to date.")
    elif session.execute(MAY_CREATE).fetchone() != (True,):
        yield Finding(
            "FAIL",
            f"{session.info.user} may not create Pausedesk's tables.",
            f'Have the database\'s owner run: CREATE SCHEMA pausedesk AUTHORIZATION "{session.info.user}";',
        )
    elif executor.loader.applied_migrations:
        yield Finding("note", f"pausedesk serve will apply {counted(len(pending), 'migration')}.")
    else:
        yield Finding(
            "ok", f"pausedesk serve will create its tables in the schema pausedesk of {session.info.dbname}."
        )
    return not pending
