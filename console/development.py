"""`pausedesk postgres`: a database to write a first graph against, for a machine that has none."""

import argparse
import signal
from contextlib import suppress

from console.ports import free_port
from console.postgres import LocalPostgres, PostgresError, home
from reviews.config.errors import ConfigError

USUAL_PORT = 5433


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pausedesk postgres", description="Run a private PostgreSQL for development, and print its URL."
    )
    parser.add_argument("--port", type=int, default=USUAL_PORT, help="the port on 127.0.0.1 (%(default)s)")
    postgres = LocalPostgres(home() / "development")
    postgres.port = free_port(parser.parse_args(argv).port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), postgres:
            url = postgres.create_database("agents")
            print(f"PostgreSQL runs until Ctrl-C, and keeps its data in {postgres.directory}.")
            print(f"In another terminal, run:\n\nexport PAUSEDESK_CHECKPOINTS_URL={url}", flush=True)
            signal.pause()
    except (PostgresError, OSError) as error:
        raise ConfigError(str(error)) from None
