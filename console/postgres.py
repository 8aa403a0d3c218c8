"""A private PostgreSQL for the demo, development and the tests, on loopback with a generated password."""

import atexit
import fcntl
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg
from platformdirs import user_data_path
from psycopg import pq, sql

from console.ports import free_port
from console.postgres_binaries import PostgresError, find_binaries, readable_by_all

__all__ = ["LocalPostgres", "PostgresError", "home"]

PATIENCE = 60
LOCALE = "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"
NOT_DURABLE = {"fsync": "off", "full_page_writes": "off"}


def home() -> Path:
    """Where local databases are kept. A project's .env has no say in it."""
    given = os.environ.get("PAUSEDESK_HOME", "").strip()
    return Path(given or user_data_path("pausedesk")).expanduser().resolve()


class LocalPostgres:
    """One cluster, kept in `directory`. It listens on the same port again after a restart."""

    def __init__(self, directory: Path, *, durable: bool = True) -> None:
        self.directory = directory.absolute()
        self.durable = durable
        self.port = free_port()
        self._password = ""
        self._cluster = self.directory / "cluster"
        self._server: subprocess.Popen[bytes] | None = None
        self._held = ExitStack()
        # PostgreSQL refuses to run as root.
        self._account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres:{self._password}@127.0.0.1:{self.port}/{database}"

    def create_database(self, name: str, *, template: str = "template1") -> str:
        """Return the URL of this database, which is made unless it exists."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchall():
                names = sql.Identifier(name), sql.Identifier(template)
                connection.execute(sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(*names))
        return self.url(name)

    def drop_database(self, name: str) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(sql.SQL("DROP DATABASE IF EXISTS {} (FORCE)").format(sql.Identifier(name)))

    def start(self) -> None:
        if self._server:
            return
        atexit.register(self.stop)
        self._held.callback(atexit.unregister, self.stop)
        try:
            self._take_directory()
            self._end_orphan()
            binaries = self._binaries()
            if not (self._cluster / "data").exists():
                self._initialise(binaries)
            self._launch(binaries)
        except BaseException:
            self.stop(immediate=True)
            raise

    def stop(self, *, immediate: bool = False) -> None:
        """With `immediate`, stop as in a crash: the next start recovers from the log."""
        if self._server:
            self._server.send_signal(signal.SIGQUIT if immediate else signal.SIGINT)
            self._server.wait()
            self._server = None
        self._held.close()

    def restart(self, *, immediate: bool = False) -> None:
        self.stop(immediate=immediate)
        self.start()

    def _take_directory(self) -> None:
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.directory.chmod(0o700)
        # The password file doubles as the lock, which the system releases however its holder ends.
        secret = self._held.enter_context((self.directory / "password").open("a+"))
        try:
            fcntl.flock(secret, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PostgresError(f"Another Pausedesk is using the database in {self.directory}.") from None
        if not secret.tell():
            print(secrets.token_hex(24), file=secret, flush=True)
        secret.seek(0)
        self._password = secret.read().strip()

    def _end_orphan(self) -> None:
        """Shut down a server whose launcher was killed."""
        record = self._cluster / "data" / "postmaster.pid"
        try:
            pid, _, _, port, *_ = record.read_text().splitlines()
        except (FileNotFoundError, ValueError):
            record.unlink(missing_ok=True)
            return
        address = f"host=127.0.0.1 port={port} user=postgres password={self._password} connect_timeout=2"
        for _ in _moments():
            if not record.exists() or pq.PGconn.ping(address.encode()) == pq.Ping.NO_RESPONSE:
                break
            try:
                # Process ids and ports are reused, so only the password proves that this server is ours.
                psycopg.connect(address).close()
            except psycopg.OperationalError:
                if pq.PGconn.ping(address.encode()) == pq.Ping.OK:
                    break
            else:
                os.kill(int(pid), signal.SIGINT)
        record.unlink(missing_ok=True)

    def _binaries(self) -> Path:
        written_by = self._cluster / "data" / "PG_VERSION"
        binaries = find_binaries(int(written_by.read_text()) if written_by.exists() else None)
        return self._held.enter_context(readable_by_all(binaries)) if self._account else binaries

    def _initialise(self, binaries: Path) -> None:
        # Built under another name, so that an interrupted first start leaves no half of a cluster.
        shutil.rmtree(self._cluster, ignore_errors=True)
        self._cluster.mkdir(mode=0o700)
        password = self._cluster / "password"
        password.write_text(self._password)
        if self._account:
            for path in (self._cluster, password):
                os.chown(path, self._account.pw_uid, self._account.pw_gid)
        with self._child() as (cluster, options):
            command = [f"{binaries}/initdb", f"--pgdata={cluster}/new", f"--pwfile={cluster}/password"]
            command += ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8"]
            command += [f"--locale={LOCALE}", *([] if self.durable else ["--no-sync"])]
            if subprocess.run(command, **options).returncode:
                raise self._failure("could not be set up")
        password.unlink()
        (self._cluster / "new").rename(self._cluster / "data")

    def _launch(self, binaries: Path) -> None:
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": str(self.port),
            "unix_socket_directories": "",
            "timezone": "UTC",
            "max_connections": "200",
            "shared_buffers": "64MB",
            **({} if self.durable else NOT_DURABLE),
        }
        with self._child() as (cluster, options):
            command = [f"{binaries}/postgres", "-D", f"{cluster}/data"]
            command += [f"--{name}={value}" for name, value in settings.items()]
            self._server = subprocess.Popen(command, **options)
        self._held.enter_context(_ended_with_us(self._server.pid))
        for _ in _moments():
            if self._server.poll() is not None:
                raise self._failure("did not start")
            if pq.PGconn.ping(self.url().encode()) == pq.Ping.OK:
                return

    @contextmanager
    def _child(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The cluster's path as a child sees it, and how to start that child."""
        with ExitStack() as stack:
            path = str(self._cluster)
            options: dict[str, Any] = {
                "stdin": subprocess.DEVNULL,
                "stdout": stack.enter_context((self.directory / "log").open("w")),
                "stderr": subprocess.STDOUT,
                "cwd": "/",
                "env": {name: value for name, value in os.environ.items() if not name.startswith("PG")}
                | {"LC_ALL": LOCALE},
                # Ctrl-C must not reach the database before those who use it have finished.
                "start_new_session": True,
            }
            if self._account:
                options |= {"user": self._account.pw_uid, "group": self._account.pw_gid, "extra_groups": []}
            if self._account and sys.platform == "linux":
                # An open descriptor leads into the cluster without opening up its parents, such as /root.
                descriptor = os.open(self._cluster, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                path, options["pass_fds"] = f"/proc/self/fd/{descriptor}", [descriptor]
            yield path, options

    def _failure(self, what: str) -> PostgresError:
        log = (self.directory / "log").read_text(errors="replace").strip().splitlines()
        return PostgresError(f"The local PostgreSQL in {self.directory} {what}: {' '.join(log[-3:])}")


@contextmanager
def _ended_with_us(pid: int) -> Iterator[None]:
    """Shut the server down if this process is killed: its end closes the pipe before a line is sent."""
    command = ["/bin/sh", "-c", 'read -r _ || kill -INT "$0"', str(pid)]
    guard = subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", start_new_session=True)
    try:
        yield
    finally:
        guard.communicate(b"\n")


def _moments() -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        yield
        time.sleep(0.02)
    raise PostgresError(f"The local PostgreSQL did not respond within {PATIENCE} seconds.")
