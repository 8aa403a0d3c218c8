"""The optional trigger on the agents' tables, which names changed threads and so spares a scan."""

from typing import Any

from psycopg import Connection, sql

# The table is a ring, so it cannot grow while nobody reads it. What it overwrites, a scan still finds.
SLOTS = 50_000

INSTALL = """
CREATE UNLOGGED TABLE {schema}.pausedesk_changes (slot integer PRIMARY KEY, thread_id text NOT NULL);
CREATE SEQUENCE {schema}.pausedesk_slots MAXVALUE {slots} CYCLE OWNED BY {schema}.pausedesk_changes.slot;

CREATE FUNCTION {schema}.pausedesk_note_change() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = {schema}, pg_temp SET lock_timeout = '20ms' AS $$
BEGIN
    IF TG_LEVEL = 'ROW' THEN
        INSERT INTO pausedesk_changes VALUES (nextval('pausedesk_slots'), NEW.thread_id)
        ON CONFLICT (slot) DO UPDATE SET thread_id = excluded.thread_id;
    ELSE
        INSERT INTO pausedesk_changes
        SELECT nextval('pausedesk_slots'), thread_id
        FROM (SELECT DISTINCT thread_id FROM gone LIMIT {slots}) g
        ON CONFLICT (slot) DO UPDATE SET thread_id = excluded.thread_id;
    END IF;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;  -- an agent's write matters more than this note of it
END $$;

CREATE TRIGGER pausedesk_asked AFTER INSERT OR UPDATE ON checkpoint_writes FOR EACH ROW
WHEN (NEW.idx < 0 AND NEW.checkpoint_ns = '') EXECUTE FUNCTION {schema}.pausedesk_note_change();
CREATE TRIGGER pausedesk_moved AFTER INSERT ON checkpoints FOR EACH ROW
WHEN (NEW.checkpoint_ns = '' AND NEW.parent_checkpoint_id IS NOT NULL)
EXECUTE FUNCTION {schema}.pausedesk_note_change();
CREATE TRIGGER pausedesk_deleted AFTER DELETE ON checkpoints REFERENCING OLD TABLE AS gone
FOR EACH STATEMENT EXECUTE FUNCTION {schema}.pausedesk_note_change();
"""
REMOVE = """
DROP FUNCTION IF EXISTS {schema}.pausedesk_note_change CASCADE;
DROP TABLE IF EXISTS {schema}.pausedesk_changes;
"""
WORKS = """
SELECT count(*) = 3 AND coalesce(has_table_privilege(to_regclass('pausedesk_changes'), 'SELECT')
                                 AND has_table_privilege(to_regclass('pausedesk_changes'), 'DELETE'), false)
FROM pg_trigger WHERE tgrelid IN ('checkpoints'::regclass, 'checkpoint_writes'::regclass)
  AND tgname LIKE 'pausedesk%' AND tgenabled <> 'D'
"""
SCHEMA = (
    "SELECT nspname FROM pg_namespace n JOIN pg_class c ON n.oid = relnamespace WHERE c.oid = %s::regclass"
)


def install(connection: Connection[Any]) -> None:
    _change(connection, REMOVE + INSTALL)


def remove(connection: Connection[Any]) -> None:
    _change(connection, REMOVE)


def works(connection: Connection[Any]) -> bool:
    return connection.execute(WORKS).fetchone() == (True,)


def take_changes(connection: Connection[Any]) -> list[str] | None:
    """The threads written since the last call, some more than once. None if the trigger is not there."""
    if not works(connection):
        return None
    return [row[0] for row in connection.execute("DELETE FROM pausedesk_changes RETURNING thread_id")]


def _change(connection: Connection[Any], script: str) -> None:
    with connection.transaction():
        # Agents' writes queue behind a lock that is being waited for, so it is not waited for long.
        connection.execute("SET LOCAL lock_timeout = '2s'")
        (schema,) = connection.execute(SCHEMA, ["checkpoints"]).fetchall()[0]
        connection.execute(sql.SQL(script).format(schema=sql.Identifier(schema), slots=SLOTS), prepare=False)
