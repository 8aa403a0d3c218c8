"""Importing the application's code by reference: "file.py:name" or "package.module:name"."""

import importlib
import importlib.util
import sys
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from dotenv import load_dotenv
from xxhash import xxh3_64_hexdigest

from reviews.config.errors import ConfigError
from reviews.config.schema import Config


def enter_project(config: Config) -> None:
    """Give this process the project's import path and .env. Variables that are already set win."""
    folders = [str((config.root / folder).resolve()) for folder in (*config.python_path, ".")]
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    load_dotenv(config.root / (config.env or ".env"), encoding="utf-8-sig")


def load_object(reference: str, config: Config) -> Any:
    location, _, name = reference.rpartition(":")
    if location.endswith(".py"):
        module = _import_file((config.root / location.replace("\\", "/")).resolve(), config.root)
    else:
        module = importlib.import_module(location)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ConfigError(f"{location} has nothing named {name}.") from None


def _import_file(file: Path, root: Path) -> ModuleType:
    """Prefer the name that the application imports it by: checkpoints name classes by their module."""
    if not file.is_file():
        raise ConfigError(f"There is no file {file}.")
    top = file.parent
    while (top / "__init__.py").exists():
        top = top.parent
    if str(top) not in sys.path:
        sys.path.append(str(top))
    for base in (top, root) if top != file.parent else (root, top):
        if file.is_relative_to(base):
            name = ".".join(file.relative_to(base).with_suffix("").parts).removesuffix(".__init__")
            if _origin(name) == file:
                return importlib.import_module(name)
    return _import_under_own_name(file)


def _origin(name: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError):
        return None
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _import_under_own_name(file: Path) -> ModuleType:
    name = f"_project_{xxh3_64_hexdigest(bytes(file))}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
