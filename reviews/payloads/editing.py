"""A payload as a form, and the form as a payload again. What was not touched comes back identical."""

from collections.abc import Iterator, Mapping
from datetime import timezone

from reviews.payloads.diff import MISSING, Change, changes
from reviews.payloads.guards import Editable, check_changes
from reviews.payloads.inputs import (
    Edited,
    Field,
    input_name,
    json_text,
    read_scalar,
    scalar_field,
    unix_lines,
)
from reviews.payloads.restoring import from_json_text
from reviews.payloads.schema_forms import schema_answer, schema_fields
from reviews.payloads.values import CONTAINERS, SECRETS, Invalid, Path, Value, at, label, leaves

__all__ = ["Edited", "Field", "apply", "fields", "schema_answer", "schema_fields"]

MAX_INPUTS = 300
_MAX_WHOLE = 200_000  # Characters. Past this, the arguments are not repeated as JSON beside their inputs.


def fields(payload: Value, editable: Editable) -> list[Field]:
    """An input for each editable leaf, and a JSON editor for what inputs cannot express."""
    return list(_Form(editable).outside(payload, ()))


class _Form:
    def __init__(self, editable: Editable) -> None:
        self.editable = editable
        self.room = MAX_INPUTS

    def outside(self, value: Value, path: Path) -> Iterator[Field]:
        """Look through the envelope for the parts that can be edited."""
        if not self.editable(path):
            for key, item in _children(value):
                yield from self.outside(item, (*path, key))
            return
        # Labels start at the arguments, or at the field where only some fields can be edited.
        is_arguments = isinstance(value, dict | list) and path[-1:] in (
            ("args",),
            ("payload",),
            ("arguments",),
        )
        parts = list(self.inside(value, path, len(path) if is_arguments else max(len(path) - 1, 0)))
        yield from parts
        if all(part.path != path for part in parts) and _children(value) and _is_small(value):
            yield Field(input_name(path), path, label(path[-1:]), "json", json_text(value), whole=True)

    def inside(self, value: Value, path: Path, hidden: int) -> Iterator[Field]:
        if isinstance(value, (timezone, *SECRETS)) or not self.editable(path):
            return
        caption = label(path[hidden:] or path[-1:])
        if isinstance(value, dict | list) and 0 < len(value) <= self.room and _has_plain_keys(value):
            self.room -= len(value)
            for key, item in _children(value):
                yield from self.inside(item, (*path, key), hidden)
        elif value is None or isinstance(value, CONTAINERS):
            yield Field(input_name(path), path, caption, "json", json_text(value))
        else:
            yield scalar_field(value, path, caption)


def _children(value: Value) -> list[tuple[Value, Value]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def _has_plain_keys(value: Value) -> bool:
    return isinstance(value, list) or all(isinstance(key, str | int) for key in value)


def _is_small(value: Value) -> bool:
    size = 0
    for leaf in leaves(value):
        size += 10 + (len(leaf) if isinstance(leaf, str | bytes) else 0)
        if size > _MAX_WHOLE:
            return False
    return True


def apply(payload: Value, editable: Editable, typed: Mapping[str, str]) -> Edited:
    """The payload with what was typed. An input that is absent from `typed` is untouched."""
    touched = [f for f in fields(payload, editable) if unix_lines(typed.get(f.name, f.text)) != f.text]
    edited, errors = payload, {}
    in_json: list[Change] = []
    for field in sorted(touched, key=lambda field: not field.whole):
        old = at(payload, field.path)
        try:
            new = _read(field, typed[field.name], old)
            found = [Change((*field.path, *c.path), c.before, c.after) for c in changes(old, new)]
            check_changes(found, editable)
            if field.whole:
                in_json += found
            elif found and any(_collides(payload, change, field.path) for change in in_json):
                raise Invalid(f"{field.label} was changed here, and also in the JSON. Keep one of the two.")
        except Invalid as error:
            errors[field.name] = error.message.replace(label(field.path), field.label, not field.whole)
        else:
            edited = _replaced(edited, field.path, new) if found else edited
    return Edited(edited, errors)


def _read(field: Field, text: str, old: Value) -> Value:
    read = from_json_text if field.kind == "json" else read_scalar
    return read(text, old, field.path)


def _collides(payload: Value, change: Change, path: Path) -> bool:
    """Whether a change in the JSON replaced the leaf at `path`, or may have moved it within a list."""
    shared = 0
    while shared < min(len(path), len(change.path)) and path[shared] == change.path[shared]:
        shared += 1
    if shared in (len(path), len(change.path)):
        return True
    in_list = any(isinstance(at(payload, path[:depth]), list) for depth in range(shared + 1))
    return in_list and change.before is not MISSING


def _replaced(value: Value, path: Path, new: Value) -> Value:
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = _replaced(value[path[0]], path[1:], new)
    return copy
