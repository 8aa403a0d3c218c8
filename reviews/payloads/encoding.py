"""How Pausedesk stores a value, and its digest. Audit events depend on both, so neither may change.

A value is compact JSON in UTF-8, with NaN and Infinity spelled out and lone surrogates passed through.
None, bool, int, float, str, list and a dict with text keys are themselves. Anything else is an object
with the single key "$", holding a tag and its parts:

    ["dict", key, value, ...]       a dict with a key that is not text, or is "$"
    ["tuple" | "set" | "frozenset", item, ...]          ["deque", maxlen, item, ...]
    ["bytes" | "secretbytes", Base64]                   ["secret", text]
    ["decimal" | "uuid" | "date" | "zone", text]        [class name of an address or a path, text]
    ["datetime" | "time", ISO text without a zone, fold, zone or null]
    ["timedelta", days, seconds, microseconds]          ["timezone", timedelta, name]

The digest is the SHA-256 of the same text with each object's keys sorted by code point, and with the
members of a set and the pairs of a tagged dict sorted by their own canonical text.
"""

import base64
import hashlib
import json
import pathlib
from collections import deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import partial
from itertools import chain
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import SecretBytes, SecretStr

from reviews.payloads.values import ADDRESSES, Invalid, Value

_PLAIN = frozenset({str, int, float, bool, type(None)})
_TEXT = frozenset({str})
_PATHS = (pathlib.PosixPath, pathlib.WindowsPath, pathlib.PurePosixPath, pathlib.PureWindowsPath)
_BY_TEXT: dict[type, str] = {Decimal: "decimal", UUID: "uuid", ZoneInfo: "zone"} | {
    kind: kind.__name__ for kind in (*ADDRESSES, *_PATHS)
}

_encoder = partial(json.JSONEncoder, ensure_ascii=False, check_circular=False, separators=(",", ":"))
_in_order = _encoder().encode
_sorted = _encoder(sort_keys=True).encode


def encode(value: Value) -> bytes:
    """Raises Invalid for a type that cannot be stored."""
    return _in_order(_pack(value, False)).encode("utf-8", "surrogatepass")


def decode(data: bytes | memoryview) -> Value:
    text = str(data, "utf-8", "surrogatepass")
    return json.loads(text, object_hook=_unpack) if '{"$":' in text else json.loads(text)


def digest(value: Value) -> str:
    return hashlib.sha256(_sorted(_pack(value, True)).encode("utf-8", "surrogatepass")).hexdigest()


def _pack(value: Value, canonical: bool) -> Value:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if isinstance(value, dict) and "$" not in value and _TEXT.issuperset(map(type, value)):
        if _PLAIN.issuperset(map(type, value.values())):
            return value
        return {key: item if type(item) in _PLAIN else _pack(item, canonical) for key, item in value.items()}
    if kind is list:
        return [item if type(item) in _PLAIN else _pack(item, canonical) for item in value]
    if isinstance(value, dict):
        pairs = [(_pack(key, canonical), _pack(item, canonical)) for key, item in value.items()]
        if canonical:
            pairs.sort(key=lambda pair: _sorted(pair[0]))
        return {"$": ["dict", *chain.from_iterable(pairs)]}
    if kind in (set, frozenset):
        return {"$": [kind.__name__, *sorted([_pack(item, canonical) for item in value], key=_sorted)]}
    tag, *parts = _parts(value)
    return {"$": [tag, *[_pack(part, canonical) for part in parts]]}


def _parts(value: Value) -> tuple[Value, ...]:
    if tag := _BY_TEXT.get(type(value)):
        return tag, str(value)
    match value:
        case tuple():
            return "tuple", *value
        case deque():
            return "deque", value.maxlen, *value
        case bytes():
            return "bytes", base64.b64encode(value).decode()
        case datetime() | time():
            zone = value.tzinfo
            if isinstance(zone, tzinfo) and not isinstance(zone, timezone | ZoneInfo):
                zone = timezone(value.utcoffset() or timedelta())
            tag = "time" if isinstance(value, time) else "datetime"
            return tag, value.replace(tzinfo=None).isoformat(), value.fold, zone
        case date():
            return "date", value.isoformat()
        case timedelta():
            return "timedelta", value.days, value.seconds, value.microseconds
        case timezone():
            return "timezone", value.utcoffset(None), value.tzname(None)
        case SecretStr():
            return "secret", value.get_secret_value()
        case SecretBytes():
            return "secretbytes", base64.b64encode(value.get_secret_value()).decode()
    raise Invalid(f"A value of type {type(value).__name__} cannot be stored.")


def _timezone(offset: timedelta, name: str) -> timezone:
    plain = timezone(offset)
    return plain if plain.tzname(None) == name else timezone(offset, name)


_BUILDERS: dict[str, Callable[..., Value]] = {
    **{tag: kind for kind, tag in _BY_TEXT.items()},
    "dict": lambda *flat: dict(zip(flat[::2], flat[1::2], strict=True)),
    "tuple": lambda *items: items,
    "set": lambda *items: set(items),
    "frozenset": lambda *items: frozenset(items),
    "deque": lambda maxlen, *items: deque(items, maxlen),
    "bytes": base64.b64decode,
    "date": date.fromisoformat,
    "datetime": lambda text, fold, zone: datetime.fromisoformat(text).replace(fold=fold, tzinfo=zone),
    "time": lambda text, fold, zone: time.fromisoformat(text).replace(fold=fold, tzinfo=zone),
    "timedelta": timedelta,
    "timezone": _timezone,
    "secret": SecretStr,
    "secretbytes": lambda text: SecretBytes(base64.b64decode(text)),
}


def _unpack(found: dict[str, Value]) -> Value:
    if "$" not in found:
        return found
    tag, *parts = found["$"]
    return _BUILDERS[tag](*parts)
