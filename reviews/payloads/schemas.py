"""Checking a value against a JSON Schema, with nothing fetched."""

import json
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias
from uuid import UUID

from pydantic import AnyUrl, TypeAdapter

from reviews.payloads.numbers import Exact
from reviews.payloads.text import one_line
from reviews.payloads.values import MASK, SECRETS, SEQUENCES, Invalid, Path, Value, json_keys, label, to_json

if TYPE_CHECKING:
    from jsonschema import FormatChecker, ValidationError

Schema: TypeAlias = dict[str, Value]

_FORMATS = {
    "date": date,
    "date-time": datetime,
    "time": time,
    "duration": timedelta,
    "uuid": UUID,
    "uri": AnyUrl,
}
_MOST_SHOWN = 20
_SKETCHES = {
    "date": '"2030-01-31"',
    "date-time": '"2030-01-31T09:00Z"',
    "string": '"text"',
    "integer": "1",
    "number": "1.5",
    "boolean": "true or false",
    "null": "null",
    "object": "{…}",
}


class _Masked(str):
    """A secret. Text that merely looks like its mask is judged as any other."""


def resolved(schema: Value, root: Schema) -> Schema:
    """A subschema with its local `$ref` followed. What cannot be followed is left in place."""
    for _ in range(16):
        if not isinstance(schema, dict):
            return {}
        if isinstance(only := schema.get("allOf"), list) and len(only) == 1:
            target, via = only[0], "allOf"
        elif isinstance(ref := schema.get("$ref"), str) and ref.startswith("#"):
            target, via = root, "$ref"
            for step in ref.split("/")[1:]:
                name = step.replace("~1", "/").replace("~0", "~")
                target = target.get(name) if isinstance(target, dict) else None
        else:
            break
        if not isinstance(target, dict):
            break
        schema = target | {key: part for key, part in schema.items() if key != via}
    return dict(schema)


def sketch(schema: Value, root: Schema, depth: int = 3) -> str:
    """The JSON that fits, for someone who must type it: [{"day": "mon" or "tue"}, …]."""
    schema = resolved(schema, root) if depth else {}
    if isinstance(values := [schema["const"]] if "const" in schema else schema.get("enum"), list):
        return " or ".join(json.dumps(to_json(value), ensure_ascii=False) for value in values[:_MOST_SHOWN])
    if isinstance(union := schema.get("anyOf") or schema.get("oneOf"), list):
        return " or ".join(sketch(branch, root, depth - 1) for branch in union[:_MOST_SHOWN])
    if isinstance(properties := schema.get("properties"), dict):
        named = islice(properties.items(), _MOST_SHOWN)
        return "{" + ", ".join(f'"{name}": {sketch(part, root, depth - 1)}' for name, part in named) + "}"
    if schema.get("type") == "array":
        return f"[{sketch(schema['items'], root, depth - 1)}, …]" if "items" in schema else "[…]"
    return _SKETCHES.get(str(schema.get("format"))) or _SKETCHES.get(str(schema.get("type")), "…")


def validate(value: Value, schema: Schema, path: Path = ()) -> None:
    for violation in violations(value, schema, path):
        raise violation


def violations(value: Value, schema: Schema, path: Path = ()) -> list[Invalid]:
    """Each way in which `value`, which sits at `path`, fails the schema."""
    # jsonschema is slow to import, and few pauses have a schema.
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    from reviews.payloads.schema_numbers import exactly

    try:
        kind = exactly(validator_for(schema, default=Draft202012Validator))
        validator = kind(schema, registry=Registry(), format_checker=_format_checker())
        errors = [error for error in validator.iter_errors(_instance(value)) if not _is_excused(error)]
    except Exception as error:  # A malformed schema fails in many ways, and none may pass for valid.
        cause = one_line(str(error), 160)
        return [Invalid(f"The pause’s schema cannot be applied, and remote ones are not fetched: {cause}")]
    return [violation for error in errors for violation in _explain(error, path)]


@cache
def _format_checker() -> "FormatChecker":
    """Pydantic reads the value in the node, so it is the judge of these formats."""
    from jsonschema import FormatChecker

    checker = FormatChecker(["email", "ipv4", "ipv6"])
    for name, kind in _FORMATS.items():
        checker.checks(name, raises=ValueError)(partial(_parses, TypeAdapter(kind)))
    return checker


def _parses(adapter: TypeAdapter[Value], value: object) -> bool:
    return not isinstance(value, str) or adapter.validate_python(value) is not None


def _instance(value: Value) -> Value:
    if isinstance(value, dict):
        return dict(zip(json_keys(value), map(_instance, value.values()), strict=True))
    if isinstance(value, SEQUENCES):
        return list(map(_instance, value))
    if isinstance(value, Decimal) and (exact := Exact.of(value)) is not None:
        return exact
    return _Masked(MASK) if isinstance(value, SECRETS) else to_json(value)


def _is_excused(error: "ValidationError") -> bool:
    """A masked secret cannot be judged, and a Decimal will do where only text is asked for."""
    if isinstance(error.instance, Exact):
        causes = error.context or [error]
        return all(c.validator == "type" for c in causes) and any(
            "string" in str(c.validator_value) for c in causes
        )
    return isinstance(error.instance, _Masked)


def _explain(error: "ValidationError", base: Path) -> Iterator[Invalid]:
    while causes := [c for c in error.context or () if c.validator != "type" or c.relative_path]:
        # In a tagged union, the branch that matters is the one whose tag was given.
        others = {c.relative_schema_path[0] for c in causes if c.validator == "const"}
        error = max(causes, key=lambda c: (c.relative_schema_path[0] not in others, len(c.absolute_path)))
    path = (*base, *error.absolute_path)
    if error.validator == "required" and isinstance(error.validator_value, list):
        for name in error.validator_value:
            if error.message.startswith(repr(name)):
                yield Invalid(f"{label((*path, name))} is required.", (*path, name))
    else:
        yield Invalid(f"{label(path) if path else 'The answer'}: {one_line(error.message, 200)}.", path)
