"""Database URLs as people have them."""

import re
from urllib.parse import unquote, unquote_plus

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from reviews.config.errors import ConfigError

# SQLAlchemy adds a driver's name, and JDBC a prefix.
URL = re.compile(r"(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?://((?:[^@/]*@)?[^?]*)\??(.*)", re.I | re.S)
DEFAULTS = {
    "connect_timeout": "5",
    "application_name": "pausedesk",
    # A database that vanishes without closing its connections is noticed within half a minute.
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
SCHEMA_KEYS = ("schema", "currentSchema", "search_path")
# These tune the pools of Prisma and asyncpg, and say nothing of the database.
CLIENT_KEYS = (
    "pgbouncer",
    "connection_limit",
    "pool_timeout",
    "statement_cache_size",
    "prepared_statement_cache_size",
)
SSL_MODES = {"true": "require", "false": "disable"}


def conninfo(url: str) -> str:
    """Turn a URL, with or without a driver's name, or a key=value string into libpq's form."""
    text = re.sub(r"""^(["'])(.*)\1$""", r"\2", url.strip())  # Docker's --env-file keeps quotes
    parts = URL.fullmatch(text)
    if not parts and (other := re.match(r"([\w+]+)://", text)):
        raise _refusal(f"it starts with {other[1]}://")
    try:
        given = conninfo_to_dict(f"postgresql://{parts[1]}" if parts else text)
        host, port, name = (str(given.get(key, "")) for key in ("host", "port", "dbname"))
        if "@" in host[1:] + name or port.strip("0123456789,"):
            # Part of the password was read as one of these, and would be looked up and quoted in errors.
            raise ConfigError("malformed host or port. If the password holds @ or /, percent-encode it.")
        return make_conninfo("", **{**DEFAULTS, **given, **_parameters(parts[2] if parts else "")})
    except psycopg.ProgrammingError as error:
        # libpq quotes the text it refused, which may hold the password. A parameter's name is safe.
        unknown = parts and re.search(r'connection option "(\w+)"', str(error))
        raise _refusal(
            f"PostgreSQL has no parameter named {unknown[1]}" if unknown else "it could not be read"
        ) from None


def _parameters(query: str) -> dict[str, str]:
    """libpq's own parser refuses the second "=" of options=-csearch_path=agents, and other clients' names."""
    found, schema = {}, ""
    for key, equals, value in (pair.partition("=") for pair in query.split("&") if pair):
        if not equals:
            raise _refusal("a parameter has no value")
        if key in SCHEMA_KEYS:
            schema = unquote(value)
        elif key == "ssl":
            found["sslmode"] = SSL_MODES.get(value.lower(), value)
        elif key not in CLIENT_KEYS:
            found[key] = unquote_plus(value) if key == "options" else unquote(value)
    if schema not in ("", "public"):
        path = ",".join(f'"{name.strip()}"' for name in schema.split(",")).replace(" ", "\\ ")
        found["options"] = f"{found.get('options', '')} -c search_path={path}".strip()
    return found


def _refusal(cause: str) -> ConfigError:
    return ConfigError(
        f"Not a PostgreSQL URL: {cause}. Write it as postgresql://user:password@host:5432/database, "
        "with special characters in the password percent-encoded."
    )
