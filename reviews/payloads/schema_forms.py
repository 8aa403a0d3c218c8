"""A `response_schema` as a form, and the filled form as an answer."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reviews.payloads.diff import MISSING
from reviews.payloads.guards import check_typed
from reviews.payloads.inputs import (
    Edited,
    Field,
    FieldKind,
    as_float,
    input_name,
    json_text,
    read_integer,
    unix_lines,
)
from reviews.payloads.numbers import read_number
from reviews.payloads.restoring import from_json_text
from reviews.payloads.schemas import Schema, resolved, sketch, violations
from reviews.payloads.text import one_line
from reviews.payloads.values import Invalid, Path, Value, as_text, label

_MAX_DEPTH = 4
_KINDS: dict[frozenset[str], FieldKind] = {
    frozenset({"string"}): "text",
    frozenset({"integer"}): "integer",
    frozenset({"number"}): "number",
    frozenset({"integer", "number"}): "number",
    frozenset({"number", "string"}): "number",  # How Pydantic describes a Decimal.
}


@dataclass(frozen=True, slots=True)
class _Slot:
    """A place in the answer: an input, or an object whose properties are `parts`."""

    field: Field
    types: frozenset[str]
    needed: bool
    nullable: bool
    choices: dict[str, Value]
    parts: tuple["_Slot", ...]


def schema_fields(schema: Schema) -> list[Field]:
    """An input for each property, and a JSON editor for lists and unions."""
    return list(_fields(_slot(schema, schema, (), needed=True, present=True)))


def schema_answer(schema: Schema, typed: Mapping[str, str]) -> Edited:
    """The validated answer, as `payload`. An error that belongs to no input has the name ""."""
    root = _slot(schema, schema, (), needed=True, present=True)
    errors: dict[str, str] = {}
    answer = _gather(root, typed, errors)
    if answer is MISSING:
        return Edited(None, errors or {root.field.name: "The answer is required."})
    inputs = list(_fields(root))
    for error in violations(answer, schema):
        owners = (f.name for f in inputs if error.path[: len(f.path)] == f.path)
        errors.setdefault(next(owners, ""), error.message)
    return Edited(answer, errors)


def _fields(slot: _Slot) -> Iterator[Field]:
    if not slot.parts:
        yield slot.field
    for part in slot.parts:
        yield from _fields(part)


def _flatten(schema: Value, root: Schema) -> tuple[Schema, frozenset[str]]:
    """A schema with "or null" unwrapped, and the types that it takes."""
    schema = resolved(schema, root)
    union = schema.get("anyOf") or schema.get("oneOf")
    branches = [resolved(branch, root) for branch in union] if isinstance(union, list) else []
    named = [part.get("type", "any") for part in ([schema] if "type" in schema else branches)]
    types = frozenset(
        str(name) for names in named for name in (names if isinstance(names, list) else [names])
    )
    others = [branch for branch in branches if branch.get("type") != "null"]
    if len(others) == 1:
        return others[0] | schema, types
    if others and all("const" in branch for branch in others):
        return schema | {"enum": [branch["const"] for branch in others]}, types
    return schema, types


def _choices(schema: Schema, types: frozenset[str]) -> dict[str, Value]:
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    if not isinstance(values, list):
        values = [True, False] if types == {"boolean"} else []
    # A browser trims and rewrites an option's white space, and "" stands for no choice.
    plain = all(isinstance(value, str) and value and value == " ".join(value.split()) for value in values)
    return {value if plain else json.dumps(value, ensure_ascii=False): value for value in values}


def _slot(source: Value, root: Schema, path: Path, *, needed: bool, present: bool) -> _Slot:
    """`needed`: its object requires it. `present`: that object is sure to be in the answer."""
    schema, types = _flatten(source, root)
    nullable, types = "null" in types, types - {"null"}
    required = needed and present and not nullable
    parts: tuple[_Slot, ...] = ()
    if isinstance(properties := schema.get("properties"), dict) and len(path) < _MAX_DEPTH:
        names = listed if isinstance(listed := schema.get("required"), list) else []
        parts = tuple(
            _slot(part, root, (*path, name), needed=name in names, present=required)
            for name, part in properties.items()
        )
    choices = _choices(schema, types)
    kind: FieldKind = "choice" if choices else _KINDS.get(types, "json")
    text = _shown(schema.get("default", schema.get("const")), kind, choices) if present else ""
    # The title of a referenced model names its class, not this property.
    title = source.get("title") if isinstance(source, dict) and len(path) == 1 else None
    caption = str(title or (label(path) if path else "Answer"))
    if kind == "text" and ("\n" in text or not schema.keys() & {"format", "pattern", "maxLength"}):
        kind = "textarea"
    about = str(schema.get("description", ""))
    if kind == "json" and not parts:
        about = f"{about} As JSON: {one_line(sketch(schema, root), 500)}".lstrip()
    elif kind == "text" and schema.get("format") in ("date", "date-time"):
        example = sketch({"format": schema["format"]}, root).strip('"')
        about = f"{about} Write it like {example}.".lstrip()
    field = Field(input_name(path), path, caption, kind, text, tuple(choices), required, about)
    return _Slot(field, types, needed, nullable, choices, parts)


def _shown(default: Value, kind: FieldKind, choices: dict[str, Value]) -> str:
    if default is None:
        return ""
    if choices:
        return next((text for text, value in choices.items() if value == default), "")
    return json_text(default) if kind == "json" else as_text(default)


def _gather(slot: _Slot, typed: Mapping[str, str], errors: dict[str, str]) -> Value:
    field = slot.field
    if slot.parts:
        found = {part.field.path[-1]: _gather(part, typed, errors) for part in slot.parts}
        if field.required or any(typed.get(inner.name, "").strip() for inner in _fields(slot)):
            return {name: value for name, value in found.items() if value is not MISSING}
    elif (text := unix_lines(typed.get(field.name, field.text))).strip():
        try:
            value = _read(slot, text)
            check_typed(value, field.path or ("answer",))
        except Invalid as error:
            errors[field.name] = error.message
            return MISSING
        return value
    # A default that was cleared must not come back by being left out.
    if field.text and not slot.nullable and slot.types == {"string"} and not slot.choices:
        return ""
    return None if slot.nullable and (slot.needed or field.text) else MISSING


def _read(slot: _Slot, text: str) -> Value:
    path = slot.field.path or ("answer",)
    match slot.field.kind:
        case "choice":
            if text not in slot.choices:
                raise Invalid(f"{label(path)} must be one of the options.", path)
            return slot.choices[text]
        case "integer":
            return read_integer(text, path)
        case "number":
            number = read_number(text, path, thousandths=text == slot.field.text)
            if "string" in slot.types:
                return number
            return int(number) if number.as_tuple().exponent == 0 else as_float(number, path)
        case "json":
            return from_json_text(text, None, path)
    return text.strip() if slot.field.kind == "text" else text
