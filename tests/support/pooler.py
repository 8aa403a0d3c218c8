"""The machine's real PgBouncer, in transaction mode."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from console.ports import free_port
from tests.support.processes import wait_until

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def pgbouncer(database_url, directory):
    """Gives the URL of a pool of two, in which clients take turns on the server's connections."""
    if not PGBOUNCER:
        pytest.skip("PgBouncer is not installed")
    port, server = free_port(), conninfo_to_dict(database_url)
    target = " ".join(f"{key}={value}" for key, value in server.items())
    (directory / "pgbouncer.ini").write_text(
        f"[databases]\nagents = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        "unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        "server_round_robin = 1\n"
    )
    # PgBouncer refuses to run as root.
    user = ["-u", "nobody"] if os.geteuid() == 0 else []
    url = f"postgresql://any@127.0.0.1:{port}/agents"

    def answers():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    with subprocess.Popen([PGBOUNCER, "-q", *user, directory / "pgbouncer.ini"]) as pooler:
        try:
            wait_until(answers, "PgBouncer")
            yield url
        finally:
            pooler.kill()
