"""The `pausedesk` executable. It imports only what the chosen command needs."""

import difflib
import sys
from importlib import import_module

from reviews.config.errors import ConfigError

COMMANDS = {
    "demo": "Try Pausedesk on sample agents, with a database of its own.",
    "postgres": "Run a private PostgreSQL for development.",
    "init": "Write pausedesk.toml from langgraph.json or a graph's path.",
    "serve": "Run the site and a worker.",
    "worker": "Run a worker alone.",
    "doctor": "Check the databases, config, graphs and mail, and say how to mend each.",
    "adduser": "Add a person.",
    "token": "Print a new API token for a person.",
    "sweep": "List stale pauses, or end their threads as rejected.",
    "audit": "Verify or export the audit log.",
    "restored": "After restoring a backup, keep its open pauses from running again.",
    "trigger": "Install or remove the trigger that reports new pauses at once.",
    "lint": "Find unsafe placement around interrupt().",
}
# These run before Django is set up, and need no variable.
STANDALONE = {
    "demo": "console.demo",
    "postgres": "console.development",
    "init": "reviews.connect.init",
    "lint": "reviews.lint",
}
DJANGO = ("check", "makemigrations", "migrate", "showmigrations", "shell")
INTERRUPTED = 130


def main(argv: list[str]) -> int:
    match argv:
        case [] | ["-h" | "--help", *_] | ["help"]:
            print(_help())
        case ["--version" | "version"]:
            print(f"pausedesk {import_module('importlib.metadata').version('pausedesk')}")
        case ["help", name]:
            return main([name, "--help"])
        case [name, *arguments] if name in COMMANDS or name in DJANGO:
            return _run(name, arguments)
        case [name, *_]:
            close = difflib.get_close_matches(name, COMMANDS, n=1)
            hint = f"Did you mean {close[0]}?" if close else "See pausedesk --help."
            print(f"pausedesk: there is no command {name!r}. {hint}", file=sys.stderr)
            return 2
    return 0


def _run(name: str, arguments: list[str]) -> int:
    try:
        if name in STANDALONE:
            return int(import_module(STANDALONE[name]).main(arguments) or 0)
        from console import commands

        commands.run(name, arguments)
    except ConfigError as error:
        print(f"pausedesk: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _help() -> str:
    return "\n".join(
        [
            "usage: pausedesk COMMAND [options]\n",
            "Review what LangGraph agents are about to do.\n",
            *(f"  {name:9}{summary}" for name, summary in COMMANDS.items()),
            "\nSee pausedesk COMMAND --help for a command's options, and --version for the version.",
        ]
    )
