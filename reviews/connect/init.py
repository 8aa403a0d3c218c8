"""`pausedesk init`: writes pausedesk.toml, loads the graphs, and shows what is left to fill in."""

import argparse
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from pausedesk import refuse_namesakes
from reviews.config import file, keys
from reviews.config.errors import ConfigError
from reviews.connect import manifest as manifests
from reviews.connect.findings import Finding
from reviews.connect.graphs import check_graphs, check_paths, runners_for
from reviews.connect.manifest import Manifest
from reviews.connect.questions import BLANK, LEGEND, unformatted
from reviews.payloads.text import counted
from reviews.runtime.imports import variables
from reviews.runtime.runners import NoRunner

LANGGRAPH_JSON = "langgraph.json"
DJANGO_SETTINGS = re.compile(rb"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)["']""")
NEXT = """\
Next, with PAUSEDESK_CHECKPOINTS_URL set to the URL that your application gives PostgresSaver:
  pausedesk doctor
  pausedesk adduser you@example.com --role admin
  pausedesk serve"""


def main(argv: list[str]) -> int:
    """Returns 1 if a graph does not load. The file is written even so."""
    options = _parser().parse_args(argv)
    target = Path(options.output).absolute()
    if os.path.lexists(target) and not (options.force or options.print):
        raise ConfigError(
            f"{options.output} exists already. Use --force to replace it, or --print to compare."
        )
    manifest, folder = _read(options.sources), target.parent.resolve()
    if options.print:
        print("\n".join(_lines(manifest, folder, {})))
        return 0
    config = file.parse("\n".join(_lines(manifest, folder, {})), folder / target.name)
    _write(target, _lines(manifest, folder, {}))
    print(f"Wrote {options.output} with {counted(len(config.graphs), 'graph')}.\n", flush=True)
    refuse_namesakes(list(map(str, config.import_folders)))
    variables(config)  # A .env that cannot be read is one line here, and a traceback in the runner.
    try:
        with runners_for(config) as runners:
            loaded = runners.current().loaded
    except NoRunner as error:
        raise ConfigError(f"The graphs could not be loaded. {error}") from None
    blanks = {
        name: [
            q.table for q in unformatted(name, config.graphs[name], found.shape) if not q.asker.names_inbox
        ]
        for name, found in loaded.items()
        if found.shape
    }
    _write(target, _lines(manifest, folder, blanks))
    skipped = [Finding("note", f"{name} is left out: it is not Python.") for name in manifest.skipped]
    print(*skipped, *check_paths(config), *check_graphs(config, loaded), "", sep="\n")
    print(f"{LEGEND}\n\n{NEXT}" if any(blanks.values()) else NEXT)
    return int(any(found.error for found in loaded.values()))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pausedesk init", description="Write pausedesk.toml from langgraph.json or the paths of graphs."
    )
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a langgraph.json (by default, the one here), or graphs as [NAME=]file.py:variable",
    )
    parser.add_argument("--output", default=str(file.DEFAULT), metavar="FILE", help="by default, %(default)s")
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.add_argument("--print", action="store_true", help="print the config; write and import nothing")
    return parser


def _read(sources: list[str]) -> Manifest:
    if not sources and not Path(LANGGRAPH_JSON).exists():
        below = next(Path().glob(f"*/{LANGGRAPH_JSON}"), None)
        raise ConfigError(
            f"There is no {LANGGRAPH_JSON} here. Name "
            + (
                f"one: pausedesk init {below}"
                if below
                else "a graph: pausedesk init agents/payments.py:graph"
            )
        )
    path = Path(sources[0] if sources else LANGGRAPH_JSON)
    path = path / LANGGRAPH_JSON if path.is_dir() else path
    if path.suffix.lower() == ".json" and len(sources) <= 1:
        return manifests.from_langgraph_json(path)
    manifest = manifests.from_paths(sources)
    for location in (graph.rpartition(":")[0] for graph in manifest.graphs.values()):
        if location.endswith(".py") and not Path(location.replace("\\", "/")).is_file():
            raise ConfigError(f"There is no file {location}.")
    return manifest


def _lines(manifest: Manifest, folder: Path, blanks: Mapping[str, list[str]]) -> Iterator[str]:
    """`folder` is where the file will be, and so where its paths start."""

    def moved(path: str) -> str:
        return os.path.relpath((manifest.root / path.replace("\\", "/")).resolve(), folder)

    yield "# Check this file with: pausedesk doctor"
    # Without a key of its own, a .env is looked for beside this file.
    env = ".env" if manifest.env is None and (manifest.root / ".env").is_file() else manifest.env
    if isinstance(env, str) and moved(env) != ".env":
        yield f"env = {keys.string(moved(env))}"
    if folders := [path for path in dict.fromkeys(map(moved, (*manifest.folders, "."))) if path != "."]:
        yield f"python_path = [{', '.join(map(keys.string, folders))}]"
    if (manage := manifest.root / "manage.py").is_file() and (
        named := DJANGO_SETTINGS.search(manage.read_bytes())
    ):
        yield f"django_settings = {keys.string(named[1].decode())}"
    if isinstance(env, dict):
        yield from ("", "[env]", *(f"{keys.key(name)} = {keys.string(value)}" for name, value in env.items()))
    for name, path in manifest.graphs.items():
        location, _, variable = path.rpartition(":")
        location = moved(location) if location.endswith(".py") else location
        yield from ("", f"[{keys.key('graphs', name)}]", f"path = {keys.string(f'{location}:{variable}')}")
        for table in dict.fromkeys(blanks.get(name, ())):
            yield from ("", table, f"# {BLANK}")


def _write(target: Path, lines: Iterator[str]) -> None:
    try:
        target.write_bytes("".join(f"{line}\n" for line in lines).encode())
    except OSError as error:
        raise ConfigError(f"{target}: {error.strerror}.") from None
