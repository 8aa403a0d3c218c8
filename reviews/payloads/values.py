"""The values that a pause can hold, their limits, and their forms as text and as plain JSON."""

import base64
import ipaddress
import json
import math
import re
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any, TypeAlias
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import SecretBytes, SecretStr, TypeAdapter

Value: TypeAlias = Any
Path: TypeAlias = tuple[Hashable, ...]

MASK = "••••••••"
SECRETS = (SecretStr, SecretBytes)
SEQUENCES = (list, tuple, deque)
SETS = (set, frozenset)
CONTAINERS = (dict, *SEQUENCES, *SETS)
ADDRESSES = (
    ipaddress.IPv4Interface,
    ipaddress.IPv6Interface,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)
# The stated limits are 10 MB and 64 levels. The slack is for the envelope around a payload.
MAX_BYTES = 12 * 2**20
MAX_LEVELS = 64 + 8
KEPT_LEVELS = 100  # of a value that is past the limit; all that handles values recurses
CUT = "(nested too deeply to keep)"

_JSON_SCALARS = frozenset({str, int, bool, type(None)})
_PLAIN_KEY = re.compile(r"[\w-]+( [\w-]+)*")
_DURATION = TypeAdapter(timedelta)


class Invalid(Exception):
    """A refusal, with a sentence for the reviewer and the place in the payload that caused it."""

    def __init__(self, message: str, path: Path = ()) -> None:
        super().__init__(message)
        self.message = message
        self.path = path


def label(path: Path) -> str:
    """A path as people read it: `lines[0].qty`. The whole payload is "payload"."""
    return "".join(map(_step, path)).removeprefix(".") or "payload"


def _step(key: Hashable) -> str:
    if isinstance(key, str) and _PLAIN_KEY.fullmatch(key):
        return f".{key}"
    return f"[{json.dumps(to_json(key), ensure_ascii=False)}]"


def at(value: Value, path: Path) -> Value:
    for key in path:
        value = value[key]
    return value


def members(container: Value) -> Iterable[Value]:
    """What a container holds, a dict's keys included."""
    return (*container, *container.values()) if isinstance(container, dict) else container


def leaves(value: Value) -> Iterator[Value]:
    """Every key and value that is no container, in no set order."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, CONTAINERS):
            stack.extend(members(item))
        else:
            yield item


def over_limit(value: Value, size: int) -> str:
    """Why a payload, stored in `size` bytes, is past what can be reviewed; or ""."""
    if size > MAX_BYTES:
        return f"The payload is {size / 2**20:.1f} MB, and the limit is 10 MB."
    is_deep = _is_deeper(value, MAX_LEVELS)
    return "The payload is nested more deeply than the limit of 64 levels." if is_deep else ""


def shallow(value: Value, levels: int = KEPT_LEVELS) -> Value:
    """The value, with whatever lies below this many levels replaced by a note."""
    if not _is_deeper(value, levels):
        return value
    if not levels:
        return CUT
    if isinstance(value, dict):
        return {key: shallow(item, levels - 1) for key, item in value.items()}
    return [shallow(item, levels - 1) for item in value]


def _is_deeper(value: Value, levels: int) -> bool:
    level = [value] if isinstance(value, CONTAINERS) else []
    for _ in range(levels):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if type(item) not in _JSON_SCALARS and isinstance(item, CONTAINERS)
        ]
        if not level:
            break
    return bool(level)


def as_text(value: Value) -> str:
    """A scalar, verbatim. Secrets are masked and bytes are Base64."""
    if isinstance(value, str):
        return value
    if isinstance(value, SECRETS):
        return MASK
    if value is None or isinstance(value, bool | float):
        return json.dumps(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return str(_DURATION.dump_python(value, mode="json"))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value)


def to_json(value: Value, spell: Callable[[Value], str] = as_text) -> Value:
    """Strict JSON for the API, exports and the raw view. What JSON has no type for is spelled as text."""
    if type(value) in _JSON_SCALARS or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, dict):
        return dict(zip(json_keys(value), [to_json(item, spell) for item in value.values()], strict=True))
    if isinstance(value, SEQUENCES):
        return [to_json(item, spell) for item in value]
    if isinstance(value, SETS):
        return sorted((to_json(item, spell) for item in value), key=json.dumps)
    return spell(value)


def json_keys(mapping: dict[Hashable, Value]) -> list[str]:
    """A distinct text for each key, so that `1` beside `"1"` hides neither."""
    names, made = [], set()
    for key in mapping:
        if not isinstance(name := key, str):
            name = json.dumps(to_json(key)) if isinstance(key, CONTAINERS) else as_text(key)
            while name in mapping or name in made:
                name += f" ({type(key).__name__})"
            made.add(name)
        names.append(name)
    return names


def _moment(text: str, like: datetime | time) -> datetime | time:
    read = type(like).fromisoformat(text)
    if like.tzinfo is None or read.tzinfo is None:
        if read.tzinfo is not None:
            raise ValueError
        return read.replace(tzinfo=like.tzinfo)
    zoned = read.replace(tzinfo=like.tzinfo)
    return zoned if zoned.utcoffset() == read.utcoffset() else read


def from_text(text: str, like: Value, path: Path = ()) -> Value:
    """Undo `as_text` for the types that JSON lacks."""
    read: Callable[[str], Value]
    if isinstance(like, datetime | time):
        wanted = "a date and time" if isinstance(like, datetime) else "a time"
        read, wanted = (lambda typed: _moment(typed, like)), f"{wanted} written like {as_text(like)}"
    elif isinstance(like, date):
        read, wanted = date.fromisoformat, "a date written as year-month-day, like 2030-01-31"
    elif isinstance(like, timedelta):
        read, wanted = _DURATION.validate_python, "a duration, like P2D, PT90M or 01:30:00"
    elif isinstance(like, bytes):
        read, wanted = (lambda typed: base64.b64decode(typed, validate=True)), "Base64"
    elif isinstance(like, (Decimal, UUID, PurePath, ZoneInfo, *ADDRESSES)):
        read, wanted = type(like), "a number" if isinstance(like, Decimal) else f"a {type(like).__name__}"
    else:
        raise Invalid(f"{label(path)} cannot be edited.", path)
    try:
        return read(text.strip())
    except (ValueError, ArithmeticError, LookupError, OSError):
        raise Invalid(f"{label(path)} must be {wanted}.", path) from None
