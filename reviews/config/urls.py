"""Database URLs as people have them."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from reviews.config.errors import ConfigError

SQLALCHEMY_DRIVER = re.compile(r"^postgres(?:ql)?\+\w+://")
DEFAULTS = {"connect_timeout": "5", "application_name": "pausedesk"}


def conninfo(url: str) -> str:
    """Turn a URL, with or without a driver's name, or a key=value string into libpq's form."""
    try:
        given = conninfo_to_dict(SQLALCHEMY_DRIVER.sub("postgresql://", url.strip()))
    except psycopg.ProgrammingError as error:
        # libpq quotes the text it refused, which may hold the password. A parameter's name is safe.
        unknown = re.search(r'query parameter: "(\w+)"', str(error))
        cause = f"PostgreSQL has no parameter named {unknown[1]}" if unknown else "it could not be read"
        raise ConfigError(
            f"Not a PostgreSQL URL: {cause}. Write it as postgresql://user:password@host:5432/database, "
            "with special characters in the password percent-encoded."
        ) from None
    return make_conninfo("", **{**DEFAULTS, **given})
