"""Giving edited JSON the types of the value that it was made from."""

import json
import math
import re
from collections import defaultdict, deque
from decimal import Decimal

from reviews.payloads.inputs import as_float, read_json
from reviews.payloads.values import (
    MASK,
    SECRETS,
    SEQUENCES,
    SETS,
    Invalid,
    Path,
    Value,
    as_text,
    from_text,
    json_keys,
    label,
    over_limit,
    to_json,
)

_INTEGER = re.compile(r"-?[0-9]{1,100}")


def from_json(edited: Value, like: Value) -> Value:
    """Undo `to_json` on an edited copy: changed parts take the types in `like`, the rest is `like`'s own."""
    if reason := over_limit(edited, 0):
        raise Invalid(reason)
    return restore(edited, like, ())


def from_json_text(text: str, like: Value, path: Path) -> Value:
    """What was typed into a JSON editor."""
    value = read_json(text, path)
    if reason := over_limit(value, len(text)):
        raise Invalid(reason, path)
    return restore(value, like, path)


def restore(edited: Value, like: Value, path: Path) -> Value:
    if isinstance(like, SECRETS):
        if edited != MASK:
            raise Invalid(f"{label(path)} is a secret and cannot be edited.", path)
        return like
    if edited is None or like is None:
        return _untyped(edited, path)
    if isinstance(like, dict):
        return _mapping(_expect(edited, dict, "an object", path), like, path)
    if isinstance(like, (*SEQUENCES, *SETS)):
        return _collection(_expect(edited, list, "a list", path), like, path)
    if isinstance(like, bool):
        return _expect(edited, bool, "true or false", path)
    if isinstance(like, str):
        return _expect(edited, str, "text, in quotes", path)
    if edited == as_text(like):
        return like
    if isinstance(edited, Decimal):
        if isinstance(like, Decimal):
            return like if edited == like else edited
        is_whole = isinstance(like, int) and edited.adjusted() < 100 and edited == edited.to_integral_value()
        edited = int(edited) if is_whole else as_float(edited, path)
    if isinstance(like, int):
        return _integer(edited, like, path)
    if isinstance(like, float):
        return _float(edited, like, path)
    if isinstance(like, Decimal) and type(edited) in (int, float):
        if type(edited) is float and float(f"{edited:.15g}") != edited:
            raise Invalid(f"{label(path)} has too many digits for a JSON number. Put it in quotes.", path)
        edited = repr(edited)
    return from_text(_expect(edited, str, "text, in quotes", path), like, path)


def _untyped(edited: Value, path: Path) -> Value:
    """With no original to go by, a fraction is a float."""
    if isinstance(edited, dict):
        return {key: _untyped(item, (*path, key)) for key, item in edited.items()}
    if isinstance(edited, list):
        return [_untyped(item, (*path, index)) for index, item in enumerate(edited)]
    return as_float(edited, path) if isinstance(edited, Decimal) else edited


def _expect(edited: Value, kind: type, wanted: str, path: Path) -> Value:
    if not isinstance(edited, kind):
        raise Invalid(f"{label(path)} must be {wanted}.", path)
    return edited


def _integer(edited: Value, like: int, path: Path) -> int:
    if isinstance(edited, str) and _INTEGER.fullmatch(edited):
        return int(edited)
    if not (type(edited) is int or (type(edited) is float and edited.is_integer())):
        raise Invalid(f"{label(path)} must be a whole number.", path)
    # JavaScript rounds these by merely reading them, which must not pass for an edit.
    if edited != like and 2**53 < abs(like) < 2**64 and abs(edited) < 2**65 and float(edited) == float(like):
        raise Invalid(
            f"{label(path)} looks rounded: it was {like}. Send a number this large as text, in quotes.", path
        )
    return int(edited)


def _float(edited: Value, like: float, path: Path) -> float:
    if type(edited) is float:
        return edited
    if type(edited) is not int or abs(edited) > 1e308:
        raise Invalid(f"{label(path)} must be a number.", path)
    if float(edited) != edited and not math.isclose(edited, like, rel_tol=1e-16):
        raise Invalid(f"{label(path)} has more digits than this field can hold.", path)
    return like if edited == like else float(edited)


def _mapping(edited: dict[str, Value], like: dict[Value, Value], path: Path) -> dict[Value, Value]:
    known = dict(zip(json_keys(like), like.items(), strict=True))
    restored = {
        key: restore(edited[name], old, (*path, key)) for name, (key, old) in known.items() if name in edited
    }
    numbered = bool(like) and all(type(key) is int for key in like)
    for name, item in edited.items():
        if name not in known:
            key = int(name) if numbered and _INTEGER.fullmatch(name) else name
            if key in restored:
                raise Invalid(f"{label((*path, key))} is given twice.", path)
            restored[key] = _untyped(item, (*path, key))
    return restored


def _collection(edited: list[Value], like: Value, path: Path) -> Value:
    """Items that only moved are found again; the others are paired in order with those that are left."""
    olds = list(like)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, old in enumerate(olds):
        places[json.dumps(to_json(old), sort_keys=True)].append(index)
    marks = (places.get(json.dumps(item, sort_keys=True, default=_mark)) for item in edited)
    found = [mark.popleft() if mark else None for mark in marks]
    left = iter(sorted(set(range(len(olds))).difference(found)))
    # An added item takes the types of its neighbours, where they agree.
    model = olds[-1] if len(set(map(type, olds))) == 1 else None
    items = []
    for index, (item, place) in enumerate(zip(edited, found, strict=True)):
        if place is not None:
            items.append(olds[place])
        else:
            paired = next(left, None)
            items.append(restore(item, model if paired is None else olds[paired], (*path, index)))
    try:
        return deque(items, like.maxlen) if isinstance(like, deque) else type(like)(items)
    except TypeError:
        raise Invalid(f"{label(path)} is a set, which cannot hold lists or objects.", path) from None


def _mark(number: Decimal) -> Value:
    """A fraction matches an original float only if no digit of it differs."""
    return float(number) if Decimal(repr(float(number))) == number else [str(number), None]
