"""The safe reader: turns LangGraph's stored bytes into plain values, and imports nothing that they name.

LangGraph's own strict mode turns a secret into its plain text and a value that it cannot build into None.
A reviewer must see neither, so the extension types are read here.
"""

import copy
import pathlib
from collections import deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import cache, partial
from typing import TYPE_CHECKING, Any
from uuid import UUID
from zoneinfo import ZoneInfo

import ormsgpack
from pydantic import SecretBytes, SecretStr

from reviews.payloads.values import ADDRESSES, CUT, KEPT_LEVELS, Value, shallow

if TYPE_CHECKING:
    from langgraph.checkpoint.serde.base import SerializerProtocol

ONE_ARGUMENT, POSITIONAL, KEYWORDS, METHOD, NUMPY, DELTA_SNAPSHOT, TRANSCRIPT = 0, 1, 2, 3, 6, 7, 8
# A secret and an enum member are stored alike, so only the name of its class tells them apart.
SECRET_CLASSES = ("Secret", "SecretStr", "SecretBytes", "Password", "ApiKey", "APIKey", "AccessToken")

BUILDERS: dict[tuple[str, str], Callable[..., Value]] = {
    (kind.__module__.partition(".")[0], kind.__name__): kind
    for kind in (
        *(date, time, timedelta, timezone, ZoneInfo, Decimal, UUID, set, frozenset, deque, *ADDRESSES),
        *(pathlib.PosixPath, pathlib.PurePosixPath, pathlib.PureWindowsPath),
    )
}
BUILDERS["datetime", "datetime"] = datetime.fromisoformat


class Unreadable(Exception):
    """Stored bytes that cannot be read safely. The message says why."""


def _unpack(data: bytes, depth: int = 0) -> Value:
    return ormsgpack.unpackb(data, ext_hook=partial(_extension, depth), option=ormsgpack.OPT_NON_STR_KEYS)


def _extension(depth: int, code: int, data: bytes) -> Value:
    if depth > KEPT_LEVELS:
        return CUT
    parts = _unpack(data, depth + 1)
    if code == NUMPY:
        return dict(zip(("dtype", "shape", "order", "data"), parts, strict=True))
    if code in (DELTA_SNAPSHOT, TRANSCRIPT):
        return parts
    module, name, given = parts[:3]
    if build := BUILDERS.get((module.partition(".")[0], name)):
        if build in (set, frozenset):
            return build(map(_hashable, given))
        return build(*given) if code == POSITIONAL else build(**given) if code == KEYWORDS else build(given)
    if code == ONE_ARGUMENT and name.endswith(SECRET_CLASSES):
        return SecretBytes(given) if isinstance(given, bytes) else SecretStr(str(given))
    return given


def _hashable(member: Value) -> Value:
    if isinstance(member, dict):
        return tuple(map(_hashable, member.items()))
    return tuple(map(_hashable, member)) if isinstance(member, list | tuple) else member


class Reader:
    """Reads what `serializer`, the application's own if it has one, has written."""

    def __init__(self, serializer: "SerializerProtocol | None" = None) -> None:
        self.serializer, self._safe = serializer, _disarmed(serializer)

    def loads_typed(self, data: tuple[str, bytes]) -> Value:
        try:
            value = self._load(*data)
            return bytes(value) if type(value) is bytearray else shallow(value)
        except Unreadable:
            raise
        except Exception as error:
            raise Unreadable(f"Its stored bytes could not be read ({type(error).__name__}).") from error

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return (self.serializer or _default_serializer()).dumps_typed(obj)

    def _load(self, kind: str, data: bytes) -> Value:
        if "pickle" in kind or "dill" in kind:
            raise Unreadable("It is stored as a pickle, and reading one would run code.")
        if self.serializer is not None:
            return self._load_as_application(kind, data)
        if kind == "msgpack":
            return _unpack(data)
        if kind in ("null", "bytes", "bytearray"):
            return None if kind == "null" else data
        raise Unreadable(f"It is stored as {kind}. Set PAUSEDESK_SERIALIZER to the application's serializer.")

    def _load_as_application(self, kind: str, data: bytes) -> Value:
        try:
            value = self._safe.loads_typed((kind, data))
        except Exception:
            if "+" in kind and hasattr(self.serializer, "cipher"):
                raise Unreadable("The key of PAUSEDESK_SERIALIZER does not decrypt it.") from None
            raise
        return value if _is_langgraphs(self.serializer) else plain(value)


def _disarmed(serializer: Any) -> Any:
    """A copy in which LangGraph's serializer, inherited or wrapped, builds nothing that a blob names."""
    safe = copy.copy(serializer)
    attributes = getattr(safe, "__dict__", {})
    attributes.update({name: _disarmed(inner) for name, inner in _wrapped(serializer).items()})
    if "_unpack_ext_hook" in attributes:
        hook = partial(_extension, 0)
        attributes.update(_unpack_ext_hook=hook, _reviver=lambda value: value, pickle_fallback=False)
    return safe


def _wrapped(serializer: Any) -> dict[str, Any]:
    attributes = getattr(serializer, "__dict__", {})
    return {name: inner for name, inner in attributes.items() if hasattr(inner, "loads_typed")}


def _is_langgraphs(serializer: Any) -> bool:
    is_stock = type(serializer).__module__.startswith("langgraph.")
    return is_stock and all(map(_is_langgraphs, _wrapped(serializer).values()))


@cache
def _default_serializer() -> "SerializerProtocol":
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer  # slow, and the site can do without

    return JsonPlusSerializer()


def plain(value: Any) -> Value:
    """A value as a reviewer would be shown it: models become dicts, and tuples lists."""
    reader = Reader()
    return reader.loads_typed(reader.dumps_typed(value))
