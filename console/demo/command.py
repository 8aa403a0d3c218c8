"""Starting the demo: a private database, the sample agents, the site and a worker."""

import argparse
import os
import secrets
import signal
from contextlib import ExitStack
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import psycopg

from console.demo import records
from console.demo.launcher import launcher
from console.ports import LOOPBACK, free_port
from console.postgres import LocalPostgres, PostgresError, home
from console.supervisor import stop_signals
from reviews.config.errors import ConfigError

USUAL_PORT = 8000
DATABASE = "demo"
# What could lead to a real database, mail server or tracing service.
FOREIGN = ("PAUSEDESK_", "PG", "LANGCHAIN_", "LANGGRAPH_", "LANGSMITH_")
NO_LANGCHAIN = "LangChain is not installed, so its middleware agent is left out. The `demo` extra adds it."


class Stop:
    """Notes a signal, so that start-up ends between two steps and never inside one. A second ends it now."""

    def __init__(self) -> None:
        self.asked = False
        for number in stop_signals():
            signal.signal(number, self._note)

    def check(self) -> None:
        if self.asked:
            raise KeyboardInterrupt

    def _note(self, *_: object) -> None:
        self.check()
        self.asked = True


def run(argv: list[str]) -> int:
    options, stop = _parser().parse_args(argv), Stop()
    port = _port(options.port)
    directory = home() / "demo"
    try:
        with ExitStack() as stack:
            _leave_the_users_project(directory)
            postgres = stack.enter_context(LocalPostgres(directory / "postgres"))
            stop.check()
            _serve(directory, postgres, port, options.fresh, stop, stack)
    except KeyboardInterrupt:
        pass
    except (PostgresError, OSError, psycopg.OperationalError) as error:
        if not stop.asked:  # Ctrl-C also reaches the programs that start-up runs.
            raise ConfigError(f"The demo cannot run. {error}") from None
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pausedesk demo", description="Try Pausedesk on sample agents, with a database of its own."
    )
    parser.add_argument("--port", type=int, help=f"the port to listen on ({USUAL_PORT}, or any free one)")
    parser.add_argument("--fresh", action="store_true", help="discard the demo's data and start over")
    return parser


def _port(wanted: int | None) -> int:
    """Tried now, so that a busy port is refused before a database is made."""
    if wanted is not None:
        return free_port(wanted)
    try:
        return free_port(USUAL_PORT)
    except ConfigError:
        return free_port()


def _leave_the_users_project(directory: Path) -> None:
    """From here on, no process of the demo sees the user's variables, .env or pausedesk.toml."""
    level = os.environ.get("PAUSEDESK_LOG_LEVEL") or "warning"
    # Settings are read whatever the case of their names.
    for name in [name for name in os.environ if name.upper().startswith(FOREIGN)]:
        del os.environ[name]
    os.environ.update(PAUSEDESK_EMAIL_URL="demo:", PAUSEDESK_LOG_LEVEL=level)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.chdir(directory)


def _serve(
    directory: Path, postgres: LocalPostgres, port: int, fresh: bool, stop: Stop, stack: ExitStack
) -> None:
    # Written once the first queue is whole. Whatever an interrupted first start left is thrown away.
    seeded = directory / "seeded"
    if is_first := fresh or not seeded.exists():
        print("Setting up a database and the sample agents...", flush=True)
        seeded.unlink(missing_ok=True)
        postgres.drop_database(DATABASE)
    os.environ["PAUSEDESK_CHECKPOINTS_URL"] = postgres.create_database(DATABASE)
    (directory / "pausedesk.toml").write_text(config())
    records.set_up()
    stack.callback(launcher.close)
    if is_first:
        launcher.send("seed")  # It runs while the site's tables are made.
    stop.check()
    _set_up_site(stack)
    stop.check()

    from console.demo import opening
    from console.server import serve

    opening.add_people()
    threads = launcher.receive() if is_first else []
    stop.check()

    def on_ready(url: str) -> None:
        stop.check()
        if is_first:
            opening.stage(threads)
            seeded.touch()
        print(opening.welcome(url, directory), flush=True)
        if not find_spec("langchain"):
            print(NO_LANGCHAIN, flush=True)

    serve(LOOPBACK, port, on_ready=on_ready)


def config() -> str:
    parts = ["pausedesk.toml", *(["langchain.toml"] if find_spec("langchain") else [])]
    return "\n".join((files("console.demo.agents") / name).read_text() for name in parts)


def _set_up_site(stack: ExitStack) -> None:
    from django.conf import settings
    from django.db import connection

    from console import startup
    from console.database import schema

    startup.setup()
    settings.DEMO, settings.DEMO_KEY = True, secrets.token_urlsafe(18)
    # Cookies ignore ports, and the demo must not sign anyone out of a real site on this machine.
    settings.SESSION_COOKIE_NAME = "pausedesk_demo"
    stack.callback(connection.close_pool)  # type: ignore[attr-defined]
    schema.migrate()
