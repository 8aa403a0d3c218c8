"""Importing the application's code by reference: "file.py:name" or "package.module:name"."""

import ast
import importlib
import importlib.util
import os
import sys
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from dotenv.main import DotEnv
from xxhash import xxh3_64_hexdigest

from reviews.config.errors import ConfigError
from reviews.config.schema import Config

_files: dict[Path, ModuleType] = {}


def enter_project(config: Config) -> None:
    """Give this process the project's import path and .env. Variables that are already set win."""
    folders = [str(folder) for folder in config.import_folders]
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    sources = [folder / "src" for folder in config.import_folders]
    sys.path += [str(folder) for folder in sources if folder.is_dir() and str(folder) not in sys.path]
    os.environ.update(variables(config))


def variables(config: Config) -> dict[str, str]:
    """The project's variables that this process does not have yet."""
    try:
        found = DotEnv(config.env_file, encoding="utf-8-sig", override=False).dict()
    except UnicodeDecodeError:
        raise ConfigError(f"{config.env_file}: the file is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{config.env_file}: {error.strerror}.") from None
    given = {**found, **config.env} if isinstance(config.env, dict) else found
    return {name: value for name, value in given.items() if value is not None and name not in os.environ}


def load_object(reference: str, config: Config) -> Any:
    location, _, name = reference.rpartition(":")
    module = load_module(reference, config)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ConfigError(f"{location} has nothing named {name}.") from None


def load_module(reference: str, config: Config) -> ModuleType:
    location = reference.rpartition(":")[0]
    if file := _file_of(reference, config):
        if file not in _files:
            _files[file] = _import_file(file, config)
        return _files[file]
    if not all(part.isidentifier() for part in location.split(".")):
        raise ConfigError('Write it as "file.py:name" or "package.module:name".')
    return importlib.import_module(location)


def _file_of(reference: str, config: Config) -> Path | None:
    location = reference.rpartition(":")[0]
    return config.locate(location) if location.endswith(".py") else None


def _import_file(file: Path, config: Config) -> ModuleType:
    """Import it by the name that the application uses: checkpoints name classes by their module."""
    if not file.is_file():
        raise ConfigError(f"There is no file {file}.")
    if str(top := _top(file)) not in sys.path:
        sys.path.append(str(top))
    imported, dots = _imports(file)
    _refuse_mix_up(file, imported, config)
    names = _names(file, config)
    # Its relative imports need enough packages above it, and its absolute ones tell where the top is.
    names.sort(key=lambda parts: (len(parts) <= dots, len(parts) == 1 or parts[0] not in imported))
    dotted = [".".join(parts).removesuffix(".__init__") for parts in names]
    module = importlib.import_module(dotted[0]) if dotted else _import_under_own_name(file)
    for other in dotted[1:]:  # Under a second name, the file would run again and make second classes.
        sys.modules.setdefault(other, module)
    return module


def _top(file: Path) -> Path:
    """The folder above its outermost package."""
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def _names(file: Path, config: Config) -> list[tuple[str, ...]]:
    """Every name by which `import` finds this file, the likeliest first."""
    top = _top(file)
    folders = [*config.import_folders, *(folder / "src" for folder in config.import_folders)]
    bases = dict.fromkeys([*folders, top] if top == file.parent else [top, *folders])
    named = {base: file.relative_to(base).with_suffix("").parts for base in bases if base in file.parents}
    return [parts for base, parts in named.items() if "." not in "".join(parts) and base in _homes(parts[0])]


def _homes(name: str) -> list[Path]:
    """The folders from which a top-level name is imported. Nothing is run to find out."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:
        return []
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place).resolve().parent for place in places if place]


def _imports(file: Path) -> tuple[set[str], int]:
    """The top-level names that it imports, and the most dots in one of its relative imports."""
    names, dots = set(), 0
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module} if node.module and not node.level else set()
            dots = max(dots, node.level)
    return {name.partition(".")[0] for name in names}, dots


def _refuse_mix_up(file: Path, imported: set[str], config: Config) -> None:
    """With a tools.py beside each of two graphs, the second would silently run the first one's tools."""
    top = _top(file)
    graphs = filter(None, (_file_of(graph.path, config) for graph in config.graphs.values()))
    others = {_top(graph) for graph in graphs} - {top, config.root.resolve()}
    for name in sorted(imported):
        is_beside = (top / f"{name}.py").exists() or (top / name / "__init__.py").exists()
        if is_beside and (taken := others.intersection(_homes(name))):
            raise ConfigError(
                f"It imports {name}, which is in both {top} and {taken.pop()}. One process can hold only "
                "one of them: rename one, or import it relatively."
            )


def _import_under_own_name(file: Path) -> ModuleType:
    name = f"_project_{xxh3_64_hexdigest(bytes(file))}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
