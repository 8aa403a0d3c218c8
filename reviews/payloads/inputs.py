"""One input of a form: how a value is shown in it, and how what was typed is read."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NoReturn, TypeAlias

from reviews.payloads.encoding import digest
from reviews.payloads.numbers import read_number
from reviews.payloads.values import Invalid, Path, Value, as_text, from_text, label, to_json

FieldKind: TypeAlias = Literal["text", "textarea", "integer", "number", "choice", "json"]

_LINE_END = re.compile(r"(\r\n|\r|\n)")
_NOT_IN_HTML = re.compile("[\0\ud800-\udfff]")
_MONEY_KEY = re.compile(
    r"(?:^|[_ -]|(?<=[a-z])(?=[A-Z]))(?i:amount|(sub)?total|price|cost|fee|balance|salary)$"
)
_WRITTEN_NUMBER = re.compile(r"-?[0-9]+([., ][0-9]+){0,6}")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Field:
    """An input. A `choice` is one of `options`; a `whole` field holds, as JSON, what others hold in parts."""

    name: str
    path: Path
    label: str
    kind: FieldKind
    text: str
    options: tuple[str, ...] = ()
    required: bool = False
    help: str = ""
    whole: bool = False


@dataclass(frozen=True, slots=True)
class Edited:
    """What a form holds. Use `payload` only if there are no `errors`, which are keyed by input name."""

    payload: Value
    errors: dict[str, str] = field(default_factory=dict)


def input_name(path: Path) -> str:
    return f"f-{digest(list(path))[:16]}"


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def scalar_field(value: Value, path: Path, caption: str) -> Field:
    # The text is what a browser makes of it, so that an untouched input can be recognised.
    text = _NOT_IN_HTML.sub("\ufffd", unix_lines(as_text(value)))
    kind: FieldKind = "textarea" if "\n" in text or len(text) > 100 else "text"
    if isinstance(value, bool):
        return Field(input_name(path), path, caption, "choice", text, ("true", "false"))
    if isinstance(value, int):
        kind = "integer"
    elif isinstance(value, float | Decimal) or _is_amount(value, path):
        kind = "number"
    return Field(input_name(path), path, caption, kind, text)


def json_text(value: Value) -> str:
    text = json.dumps(to_json(value), ensure_ascii=False, indent=2)
    return text.encode(errors="backslashreplace").decode()


def _is_amount(value: Value, path: Path) -> bool:
    """Money is often kept as text. A postcode or a version is text too, so the key decides."""
    keys = [key for key in path if isinstance(key, str) and key != "value"]
    return isinstance(value, str) and bool(
        keys and _MONEY_KEY.search(keys[-1]) and _WRITTEN_NUMBER.fullmatch(value)
    )


def read_scalar(typed: str, like: Value, path: Path) -> Value:
    """What was typed, as a value of the same type as `like`."""
    if isinstance(like, bool):
        if (word := typed.strip().lower()) not in ("true", "false"):
            raise Invalid(f"{label(path)} must be true or false.", path)
        return word == "true"
    if isinstance(like, int):
        return read_integer(typed, path)
    if isinstance(like, float | Decimal) or _is_amount(like, path):
        number = read_number(typed, path, thousandths=bool(re.search(r"\.\d{3,}$", as_text(like))))
        if isinstance(like, str):
            return f"{number:f}" if _PLAIN_NUMBER.fullmatch(like) else typed.strip()
        return as_float(number, path) if isinstance(like, float) else number
    return _with_line_ends(typed, like) if isinstance(like, str) else from_text(typed, like, path)


def read_integer(typed: str, path: Path) -> int:
    number = read_number(typed, path)
    if number != int(number):
        raise Invalid(f"{label(path)} must be a whole number.", path)
    return int(number)


def as_float(number: Decimal, path: Path) -> float:
    nearest = float(number)
    if not math.isfinite(nearest) or Decimal(repr(nearest)) != number:
        raise Invalid(f"{label(path)} has more digits than this field can hold.", path)
    return nearest


def _with_line_ends(typed: str, original: str) -> str:
    """Browsers send CRLF. A line that was there keeps its own end, and a new one takes the usual end."""
    typed = unix_lines(typed)
    if "\r" not in original:
        return typed
    parts = _LINE_END.split(original)
    ends = dict(zip(parts[::2], parts[1::2], strict=False))
    usual = Counter(parts[1::2]).most_common(1)[0][0]
    *lines, last = typed.split("\n")
    return "".join(line + ends.get(line, usual) for line in lines) + last


def read_json(typed: str, path: Path) -> Value:
    """Fractions are Decimals, so that no digit is lost before their field's type is known."""

    def refuse(cause: str) -> NoReturn:
        raise Invalid(f"{label(path)} is not valid JSON: {cause}.", path)

    def unique(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
        if len(found := dict(pairs)) < len(pairs):
            refuse(
                f"the key {json.dumps(Counter(key for key, _ in pairs).most_common(1)[0][0])} appears twice"
            )
        return found

    try:
        return json.loads(
            typed,
            object_pairs_hook=unique,
            parse_float=Decimal,
            parse_constant=lambda name: refuse(f"{name} is no number"),
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        refuse(f"{error.msg.removesuffix(' at')} at {place}. Text goes in double quotes")
    except (RecursionError, ValueError, ArithmeticError):
        refuse("it is nested too deeply, or a number in it is too long")
