"""What differs between two values, types included."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import zip_longest
from typing import Final

from reviews.payloads.encoding import digest
from reviews.payloads.values import SEQUENCES, Path, Value, label

__all__ = ["MISSING", "Change", "changes", "find", "label", "same", "without"]


class _Missing(Enum):
    MISSING = "MISSING"

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = _Missing.MISSING
"""No value at all, where None is a value."""


@dataclass(frozen=True, slots=True)
class Change:
    """`before` is MISSING for something added, and `after` for something removed."""

    path: Path
    before: Value
    after: Value


def same(one: Value, other: Value) -> bool:
    """Equality as the digest sees it: 1 is not 1.0, and NaN is NaN."""
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    return bool(one == other) if type(one) in (str, int, bool) else digest(one) == digest(other)


def changes(before: Value, after: Value) -> list[Change]:
    """The smallest differing parts, in the order of `before`. Lists are compared by position."""
    found: list[Change] = []
    _compare(before, after, (), found)
    return found


def _compare(before: Value, after: Value, path: Path, found: list[Change]) -> None:
    if before is after:
        return
    if isinstance(before, dict) and isinstance(after, dict) and _keys_pair_up(before, after):
        for key in before | after:
            _compare(before.get(key, MISSING), after.get(key, MISSING), (*path, key), found)
    elif type(before) is type(after) and isinstance(before, SEQUENCES):
        for index, (old, new) in enumerate(zip_longest(before, after, fillvalue=MISSING)):
            _compare(old, new, (*path, index), found)
    elif not same(before, after):
        found.append(Change(path, before, after))


def _keys_pair_up(before: dict[Value, Value], after: dict[Value, Value]) -> bool:
    """Python takes the keys 1, 1.0 and True for one key, and two NaNs for two."""
    odd = [key for key in (*before, *after) if type(key) is not str]
    return len(set(odd)) == len(set(map(digest, odd))) == len({(key, digest(key)) for key in odd})


def without(value: Value, fields: Sequence[str]) -> Value:
    """A copy that lacks the dotted `fields`. A name reaches into every item of a list; a number picks one."""
    for field in fields:
        value = _drop(value, field)
    return value


def _drop(value: Value, field: str) -> Value:
    head, _, rest = field.partition(".")
    if isinstance(value, dict):
        return {
            key: _drop(item, rest) if rest and key == head else item
            for key, item in value.items()
            if key != field
        }
    if isinstance(value, list):
        if head.isdecimal() and rest:
            return [_drop(item, rest) if str(index) == head else item for index, item in enumerate(value)]
        return [_drop(item, field) for item in value]
    return value


def find(value: Value, field: str) -> Value:
    """What a dotted name points at, or MISSING. A field that comes with its evidence gives its `value`."""
    found = _find(value, field)
    return found["value"] if isinstance(found, dict) and "value" in found else found


def _find(value: Value, field: str) -> Value:
    if isinstance(value, dict) and field in value:
        return value[field]
    head, _, rest = field.partition(".")
    if isinstance(value, dict):
        value = value.get(head, MISSING)
    elif isinstance(value, list) and head.isdecimal() and len(head) < 10 and int(head) < len(value):
        value = value[int(head)]
    else:
        return MISSING
    return _find(value, rest) if rest else value
