"""Running a management command, with its tables in place and its failures as one line."""

import argparse
import gc

import psycopg
from django.conf import settings
from django.core.management import BaseCommand, get_commands, load_command_class
from django.db import DatabaseError, connection

from console import startup
from console.database import schema
from pausedesk import refuse_namesakes
from reviews.config.errors import ConfigError
from reviews.workflow.errors import Refused

# `doctor` reports on a database that is missing or out of date, and so must run without one.
WITHOUT_TABLES = ("check", "doctor", "makemigrations")
READ_CHECKPOINTS = ("serve", "worker", "restored", "trigger")
DJANGO_OPTIONS = {
    "--version",
    "--verbosity",
    "--settings",
    "--pythonpath",
    "--traceback",
    "--no-color",
    "--force-color",
}


def run(name: str, arguments: list[str]) -> None:
    startup.setup()
    if settings.CONFIG.graphs:
        refuse_namesakes(list(map(str, settings.CONFIG.import_folders)))
    command = _load(name)
    # A full collection walks all of Django, and stalls every request and delivery meanwhile.
    gc.freeze()
    gc.set_threshold(20_000)
    options = command.create_parser("pausedesk", name).parse_args(arguments)
    try:
        if name == "migrate":
            _require_database(name)
            with schema.migration_lock():
                command.run_from_argv(["pausedesk", name, *arguments])
            return
        if _needs_tables(name, command, options):
            _require_database(name)
            if name != "showmigrations":  # It is asked what an upgrade would change.
                schema.migrate()
        command.run_from_argv(["pausedesk", name, *arguments])
    except Refused as error:
        raise ConfigError(str(error)) from None
    except (DatabaseError, psycopg.Error) as error:
        cause, _, _ = str(error).partition("\n")  # further lines can quote a row
        raise ConfigError(f"Database error: {cause}") from None
    finally:
        if connection.vendor == "postgresql":
            connection.close_pool()  # type: ignore[attr-defined]


def _load(name: str) -> BaseCommand:
    app = get_commands().get(name, "reviews")
    command = load_command_class(app, name)
    command._called_from_command_line = True  # type: ignore[attr-defined]
    if app == "reviews":
        # Django's checks are about the source, and would load every view into every worker.
        command.requires_system_checks = []
        command.suppressed_base_arguments = DJANGO_OPTIONS
    return command


def _needs_tables(name: str, command: BaseCommand, options: argparse.Namespace) -> bool:
    """A command that needs them only with some options says so in a method of this name."""
    if asks := getattr(command, "needs_tables", None):
        return bool(asks(vars(options)))
    return name not in WITHOUT_TABLES


def _require_database(name: str) -> None:
    env = settings.ENV
    if not env.checkpoints_url and (name in READ_CHECKPOINTS or not env.database_url):
        raise ConfigError(
            "Set PAUSEDESK_CHECKPOINTS_URL to your agents' database, as "
            "postgresql://user:password@host:5432/database. To look around first, run: pausedesk demo"
        )
