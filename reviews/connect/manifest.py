"""Reading what a project already says of itself: langgraph.json, or the paths of its graphs."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reviews.config import keys
from reviews.config.errors import ConfigError
from reviews.config.file import quote_line, read_text
from reviews.config.schema import reference

JAVASCRIPT = (".ts", ".mts", ".cts", ".js", ".mjs", ".cjs")
# Names that say nothing of what a graph does.
GENERIC = {
    "graph",
    "app",
    "agent",
    "workflow",
    "builder",
    "main",
    "src",
    "__init__",
    "make_graph",
    "build_graph",
}


@dataclass(slots=True)
class Manifest:
    root: Path  # where its relative paths start
    graphs: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    env: str | dict[str, str] | None = None
    skipped: list[str] = field(default_factory=list)  # graphs that are not Python


def from_paths(paths: list[str]) -> Manifest:
    """Each is "file.py:name" or "package.module:name", with an optional "NAME=" before it."""
    manifest = Manifest(Path.cwd())
    for text in paths:
        name, _, path = text.rpartition("=")
        try:
            path = reference(path)
        except ValueError as error:
            raise ConfigError(f"{error}, where name is the graph's variable or function.") from None
        name = name or _name_for(path)
        if name in manifest.graphs:
            raise ConfigError(f"Two graphs would be named {name}. Name them yourself: NAME={path}")
        manifest.graphs[name] = path
    return manifest


def from_langgraph_json(path: Path) -> Manifest:
    text = read_text(path)
    try:
        written = json.loads(text, object_pairs_hook=_without_twins)
        if not isinstance(written, dict):
            raise ValueError('it must be an object with "graphs" in it')
        manifest = Manifest(path.parent, env=_env(written.get("env")))
        manifest.folders = _folders(written.get("dependencies") or [], path.parent)
        _add_graphs(written.get("graphs"), manifest)
    except json.JSONDecodeError as error:
        cause = f"{error.msg} (at line {error.lineno}, column {error.colno}).{quote_line(text, error.lineno)}"
        hint = (
            " JSON allows no comments, and no comma before } or ]."
            if re.search(r"(?m)(^|\s)/[/*]|,\s*[]}]", text)
            else ""
        )
        raise ConfigError(f"{path}: not valid JSON: {cause}{hint}") from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}.") from None
    return manifest


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if found.setdefault(name, value) != value:
            raise ValueError(f"{keys.key(name)} is given twice, with different values")
    return found


def _add_graphs(graphs: object, manifest: Manifest) -> None:
    if not graphs or not isinstance(graphs, dict):
        raise ValueError('graphs must name at least one graph: {"graphs": {"agent": "./agent.py:graph"}}')
    for name, given in graphs.items():
        path = given.get("path") if isinstance(given, dict) else given
        if not isinstance(path, str):
            raise ValueError(f'{keys.key("graphs", name)} must be "file.py:name", or an object with a path')
        if path.partition(":")[0].endswith(JAVASCRIPT):
            manifest.skipped.append(name)
            continue
        try:
            manifest.graphs[name] = reference(path)
        except ValueError as error:
            raise ValueError(f"{keys.key('graphs', name)}: {error}") from None
    if not manifest.graphs:
        raise ValueError("graphs are all JavaScript, and Pausedesk runs only Python graphs")


def _env(env: object) -> str | dict[str, str] | None:
    if isinstance(env, dict):
        given = {name: value for name, value in env.items() if value is not None}
        return {name: v if isinstance(v, str) else json.dumps(v) for name, v in given.items()} or None
    if env and not isinstance(env, str):
        raise ValueError("env must be the path of a file, or an object of variables")
    return env.strip() if isinstance(env, str) and env.strip() else None


def _folders(dependencies: object, root: Path) -> list[str]:
    """The local dependencies. The others are packages, which Pausedesk does not install."""
    if not isinstance(dependencies, list) or not all(isinstance(entry, str) for entry in dependencies):
        raise ValueError('dependencies must be a list of text, such as ["."]')
    local = [
        Path(text) for entry in dependencies if (text := entry.strip().replace("\\", "/")).startswith(".")
    ]
    folders = [path.parent if (root / path).is_file() else path for path in local]
    # A folder that is itself a package is imported from the one above it.
    return [str(path / ".." if (root / path / "__init__.py").exists() else path) for path in folders]


def _name_for(path: str) -> str:
    location, _, variable = path.rpartition(":")
    words = [*re.split(r"[/\\.]", location.removesuffix(".py")), variable.rpartition(".")[2]]
    return next((word for word in reversed(words) if word and word not in GENERIC), "agent")
