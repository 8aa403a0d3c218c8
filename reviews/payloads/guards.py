"""What a reviewer may not change, and may not type."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import TypeAlias

from reviews.payloads.diff import MISSING, Change
from reviews.payloads.values import SECRETS, SEQUENCES, SETS, Invalid, Path, Value, label, leaves

Editable: TypeAlias = Callable[[Path], bool]

_EVIDENCE = frozenset(
    {"crop", "crops", "crop_url", "image_crop", "ocr", "ocr_text", "raw_ocr", "raw_text", "bbox"}
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_protected(value: Value, path: Path) -> bool:
    """Whether `path` leads to a secret, or into the evidence for a field."""
    for key in path:
        if isinstance(value, dict):
            if _is_evidence(value, key):
                return True
            value = value.get(key)
        elif isinstance(value, SEQUENCES) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return False
    return isinstance(value, SECRETS) or (isinstance(value, SETS) and _has_secret(value))


def _has_secret(value: Value) -> bool:
    return any(isinstance(leaf, SECRETS) for leaf in leaves(value))


def _is_evidence(parent: dict[Value, Value], key: Value) -> bool:
    if key == "evidence":
        return isinstance(parent.get(key), dict)
    # On its own, `crop` may as well be a tool's argument.
    if key in _EVIDENCE:
        return "value" in parent or "confidence" in parent or str(parent.get(key)).startswith("data:")
    return bool(key == "confidence")


def check_changes(found: Sequence[Change], editable: Editable) -> None:
    """Refuse a change to a locked field, or to something that holds one, and input that cannot be saved."""
    for change in found:
        for path in _paths(change.before, change.path):
            if not editable(path):
                left_out = " It is missing: an edit holds the whole payload." * (change.after is MISSING)
                raise Invalid(f"{label(path)} cannot be edited.{left_out}", path)
        if _has_secret(change.after):
            raise Invalid(f"{label(change.path)} holds a secret, which an edit cannot copy.", change.path)
        if change.before is MISSING:
            check_typed(change.path, change.path[:-1])
        check_typed(change.after, change.path)


def _paths(value: Value, path: Path) -> Iterator[Path]:
    stack = [(path, value)]
    while stack:
        path, value = stack.pop()
        yield path
        if isinstance(value, (dict, *SEQUENCES)):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            stack.extend(((*path, key), item) for key, item in items)


def check_typed(value: Value, path: Path) -> None:
    """Refuse what would fail the checkpointer's save, which comes after the action has run."""
    for leaf in leaves(value):
        if fault := _fault(leaf):
            raise Invalid(f"{label(path)} holds {fault}, which cannot be saved.", path)


def _fault(leaf: Value) -> str:
    if isinstance(leaf, str) and "\0" in leaf:
        return "a NUL character"
    if isinstance(leaf, float | Decimal) and not (
        leaf.is_finite() if isinstance(leaf, Decimal) else math.isfinite(leaf)
    ):
        return "a number that is not finite"
    return unsendable(leaf)


def unsendable(leaf: Value) -> str:
    """What about a scalar the checkpointer's serializer cannot write; or ""."""
    if isinstance(leaf, str) and not leaf.isascii() and _SURROGATE.search(leaf):
        return "half of a Unicode surrogate pair"
    if isinstance(leaf, int) and not -(2**63) <= leaf < 2**64:
        return "a whole number of more than 64 bits"
    return ""
