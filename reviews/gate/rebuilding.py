"""Gives a reviewed payload, which comes back as plain values, the author's own types again."""

import dataclasses
from enum import Enum
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from reviews.gate.replies import Unusable, alike, problems
from reviews.runtime.reader import plain


def has_class(value: object) -> bool:
    """Whether it is of an author's class, which its plain form leaves out."""
    return isinstance(value, BaseModel | Enum) or dataclasses.is_dataclass(value) or hasattr(value, "_fields")


def rebuild(reviewed: Any, draft: Any, *, edited: bool = False) -> Any:
    """The values are all `reviewed`'s. `draft`, the payload that the node has now, lends only its types."""

    def part(item: Any, like: Any) -> Any:
        return None if item is None else rebuild(item, like, edited=edited)

    if draft is None or type(draft) in (str, int, float, bool):
        return reviewed
    if has_class(draft):
        return draft if alike(draft, reviewed) else _instance(type(draft), reviewed, edited)
    if isinstance(draft, dict) and isinstance(reviewed, dict):
        return {key: part(item, draft.get(key)) for key, item in reviewed.items()}
    if isinstance(draft, list | tuple) and isinstance(reviewed, list | tuple):
        drafts = [*draft, *draft[-1:] * (len(reviewed) - len(draft))] or [None] * len(reviewed)
        items = list(map(part, reviewed, drafts))
        return tuple(items) if isinstance(draft, tuple) else items
    return reviewed


def _instance(kind: type, reviewed: Any, edited: bool) -> Any:
    built = _validated(kind, reviewed)
    # Validators may tidy an edit. One that changes its own output, say to cents, has changed what was shown.
    if alike(built, reviewed) or (edited and alike(built, _validated(kind, plain(built)))):
        return built
    raise Unusable(f"making a {kind.__name__} of the reviewed values changes them")


def _validated(kind: type, value: Any) -> Any:
    if isinstance(value, dict):
        computed = getattr(kind, "model_computed_fields", ())
        value = {key: item for key, item in value.items() if key not in computed}
    try:
        # Lax even for a strict model, whose tuples and enums have become lists and text on the way.
        return _adapter(kind).validate_python(value, strict=False, by_name=True)
    except ValidationError as error:
        raise Unusable(problems(error)) from None


@lru_cache(maxsize=256)
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
