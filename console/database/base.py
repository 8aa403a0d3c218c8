"""Django's PostgreSQL backend, made to fail at once in an outage and to recover at once after it."""

import threading
from typing import Any

import psycopg
from django.db.backends.postgresql import base

suspect = threading.Event()


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own health check backs off after each dead connection, and so times out
        # on a database that is back. One dead connection is reason to check them all.
        connection = self._take(conn_params)
        if pool := self.pool:
            try:
                pool.check_connection(connection)
            except psycopg.OperationalError:
                suspect.set()
                pool.putconn(connection)
                pool.check()
                return self._take(conn_params)
        return connection

    def _take(self, conn_params: dict[str, Any]) -> Any:
        if suspect.is_set():
            # The pool would hold every thread until its timeout, where a direct try is refused at once.
            psycopg.connect(**conn_params).close()
            suspect.clear()
        try:
            return super().get_new_connection(conn_params)
        except psycopg.OperationalError:
            suspect.set()
            raise
