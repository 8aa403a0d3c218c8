"""Reading pausedesk.toml."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reviews.config import keys
from reviews.config.errors import ConfigError
from reviews.config.schema import Config, GraphConfig

DEFAULT = Path("pausedesk.toml")
WANTED = {
    "tuple_type": "a list, in square brackets",
    "string_type": "text, in double quotes",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_type": "a whole number, with no quotes",
    "dict_type": "a table",
    "model_type": "a table",
}
NAMED_TABLES = {
    "graphs": "graphs.NAME",
    "nodes": "graphs.NAME.nodes.NODE",
    "actions": "graphs.NAME.actions.ACTION",
}


def load(path: Path | None) -> Config:
    """Read the given file. With no path, read ./pausedesk.toml if there is one."""
    if path is None and not DEFAULT.exists():
        return Config()
    path = (path or DEFAULT).resolve()
    return parse(read_text(path), path)


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from None
    return text


def parse(text: str, path: Path) -> Config:
    try:
        written = tomllib.loads(text)
        config = Config.model_validate(written)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        culprit = quote_line(text, int(line[1]) if line else text.rstrip().count("\n") + 1)
        raise ConfigError(f"{path}: not valid TOML: {error}.{culprit}") from None
    except ValidationError as error:
        causes = {_key(detail, written): _cause(detail) for detail in reversed(error.errors())}
        raise ConfigError("\n".join(f"{path}: {key}{causes[key]}" for key in reversed(causes))) from None
    config._root = path.parent
    return config


def quote_line(text: str, number: int) -> str:
    """The key of a line that would not parse, and the likely cause. Its value may be a secret."""
    line = text.split("\n")[number - 1].strip()
    start = re.match(r"\[[^=]*|[^=:]*(?=[=:])", line)
    named = f" The line starts with {start[0].strip()[:80]}." if start else ""
    if odd := re.search(r"[“”‘’„]|[^\S \t]|[\u200b\ufeff\0]", line):
        return f"{named} It holds the character U+{ord(odd[0]):04X}: type plain quotes and spaces."
    return f"{named} Write / in a path, not a backslash." if "\\" in line else named


def _key(detail: ErrorDetails, written: Any) -> str:
    """Pydantic's location also names the branches of unions, which the file does not have."""
    found = ""
    for number, part in enumerate(detail["loc"], 1):
        is_missing = detail["type"] == "missing" and number == len(detail["loc"])
        if isinstance(written, list) and isinstance(part, int):
            found, written = f"{found}[{part}]", written[part]
        elif isinstance(written, dict) and (part in written or is_missing) and not _is_tag(detail, number):
            found, written = f"{found}.{keys.key(str(part))}", written.get(part)
    return found.removeprefix(".")


def _is_tag(detail: ErrorDetails, number: int) -> bool:
    return number > 3 and number % 2 == 0 and detail["loc"][number - 2] == "format"


def _cause(detail: ErrorDetails) -> str:
    kind, place = detail["type"], [str(part) for part in detail["loc"]]
    if kind == "missing":
        return " is missing."
    if kind == "extra_forbidden":
        return f" is not a known key.{_hint(place[-1], detail['input'])}"
    if kind == "greater_than":
        return " must be more than zero."
    above = {"dict_type": place[-1:], "model_type": place[-2:-1]}.get(kind, [])
    if table := NAMED_TABLES.get("".join(above)):
        return f" must be a table: put its keys under [{table}]."
    if kind in WANTED:
        return f" must be {WANTED[kind]}."
    return f": {detail['msg'].removeprefix('Value error, ').rstrip('.')}."


def _hint(key: str, value: object) -> str:
    if key in GraphConfig.model_fields:
        return " It belongs directly under [graphs.NAME]."
    if key in Config.model_fields:
        return " It belongs at the top of the file, above the first table."
    if isinstance(value, dict) and "path" in value:
        return ' A graph is written [graphs.NAME], and a name with a dot in it [graphs."my.name"].'
    close = difflib.get_close_matches(key.lower(), set(known_keys(Config)) - {key}, n=1)
    return f" Did you mean {close[0]}?" if close else ""


def known_keys(kind: Any) -> Iterator[str]:
    """The keys of a table, and of every table under it."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield name
            yield from known_keys(field.annotation)
    for inner in get_args(kind):
        yield from known_keys(inner)
