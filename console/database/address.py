"""From a database URL to Django's settings for it."""

import getpass
import os
from typing import Any

from psycopg.conninfo import conninfo_to_dict

from reviews.config.environment import Environment
from reviews.config.errors import ConfigError
from reviews.config.urls import conninfo

SCHEMA = "pausedesk"
# The short timeouts make an outage a quick 503, and keep the pool from backing off for long after one.
POOL = {"min_size": 1, "max_size": 8, "timeout": 3, "reconnect_timeout": 1}


def django_database(env: Environment) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(conninfo(env.database_url or env.checkpoints_url))
    except ConfigError as error:
        raise ConfigError(f"{env.database_variable}: {error}") from None
    name = str(given.get("dbname", ""))
    # Ours come last, so they win over a search path that was meant for the agents' tables.
    given["options"] = f"{given.get('options', '')} -c search_path={SCHEMA} -c timezone=UTC".strip()
    given.pop("dbname", None)
    if not name and "service" not in given:  # Django insists on a name; these are libpq's defaults
        name = (
            os.getenv("PGDATABASE") or str(given.get("user", "")) or os.getenv("PGUSER") or getpass.getuser()
        )
    return {
        "ENGINE": "console.database",
        "NAME": name,
        **{key.upper(): given.pop(key, "") for key in ("user", "password", "host", "port")},
        "OPTIONS": {**given, "pool": POOL},
    }
