"""Reading pausedesk.toml."""

import difflib
import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reviews.config.errors import ConfigError
from reviews.config.schema import Config, GraphConfig

DEFAULT = Path("pausedesk.toml")


def load(path: Path | None) -> Config:
    """Read the given file. With no path, read ./pausedesk.toml if there is one."""
    if path is None and not DEFAULT.exists():
        return Config()
    path = (path or DEFAULT).resolve()
    try:
        config = Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}.") from None
    except ValidationError as error:
        raise ConfigError("\n".join(f"{path}: {_explain(detail)}" for detail in error.errors())) from None
    config._root = path.parent
    return config


def _explain(detail: ErrorDetails) -> str:
    key = ".".join(map(str, detail["loc"]))
    if detail["type"] == "missing":
        return f"{key} is missing."
    if detail["type"] == "extra_forbidden":
        return f"{key} is not a known key.{_hint(str(detail['loc'][-1]))}"
    if detail["type"] == "tuple_type":
        return f"{key} must be a list, in square brackets."
    return f"{key}: {detail['msg'].removeprefix('Value error, ').rstrip('.')}."


def _hint(key: str) -> str:
    if key in GraphConfig.model_fields:
        return " It belongs directly under [graphs.NAME]."
    if key in Config.model_fields:
        return " It belongs at the top level."
    close = difflib.get_close_matches(key.lower(), [*GraphConfig.model_fields, *Config.model_fields], n=1)
    return f" Did you mean {close[0]}?" if close else ""
