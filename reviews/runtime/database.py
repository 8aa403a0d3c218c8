"""Connections to the agents' database."""

from typing import Any

from psycopg import AsyncConnection, Connection, OperationalError
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from reviews.config.urls import conninfo

# Behind a pooler the process id that was announced is made up, and a prepared statement may be lost.
BACKEND = "SELECT pg_backend_pid()"


def is_pooled(connection: Connection[Any]) -> bool:
    return connection.execute(BACKEND).fetchone() != (connection.info.backend_pid,)


def pool(url: str, *, timeout: float) -> ConnectionPool[Any]:
    """`timeout` is how long a caller waits for a connection. A closed one is replaced unseen."""

    def configure(connection: Connection[Any]) -> None:
        if not is_pooled(connection):
            connection.prepare_threshold = 0

    def check(connection: Connection[Any]) -> None:
        try:
            made.check_connection(connection)
        except OperationalError:
            made.drain()  # The others are dead too, and the pool would wait longer after finding each.
            raise

    made: ConnectionPool[Any] = ConnectionPool(
        configure=configure, check=check, open=True, **_settings(url, timeout)
    )
    return made


async def async_pool(url: str, *, timeout: float) -> AsyncConnectionPool[Any]:
    async def configure(connection: AsyncConnection[Any]) -> None:
        if await (await connection.execute(BACKEND)).fetchone() == (connection.info.backend_pid,):
            connection.prepare_threshold = 0

    async def check(connection: AsyncConnection[Any]) -> None:
        try:
            await made.check_connection(connection)
        except OperationalError:
            await made.drain()
            raise

    made: AsyncConnectionPool[Any] = AsyncConnectionPool(
        configure=configure, check=check, open=False, **_settings(url, timeout)
    )
    await made.open()
    return made


def _settings(url: str, timeout: float) -> dict[str, Any]:
    size = {"min_size": 0, "max_size": 8, "max_idle": 120, "num_workers": 1}
    options = {"autocommit": True, "prepare_threshold": None}
    return {
        "conninfo": conninfo(url),
        "kwargs": options,
        "timeout": timeout,
        "reconnect_timeout": timeout,
        **size,
    }
