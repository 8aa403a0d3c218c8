"""JSON Schema's rules for numbers, applied to the digits as written and not to the nearest float."""

import operator
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cache, partial
from typing import Any

from jsonschema import ValidationError
from jsonschema.validators import extend

from reviews.payloads.numbers import Exact
from reviews.payloads.values import Value

_LIMITS: dict[str, tuple[Callable[[Decimal, Decimal], bool], str]] = {
    "maximum": (operator.le, "is greater than the maximum of"),
    "minimum": (operator.ge, "is less than the minimum of"),
    "exclusiveMaximum": (operator.lt, "is not less than"),
    "exclusiveMinimum": (operator.gt, "is not greater than"),
    "multipleOf": (lambda number, step: Fraction(number) % Fraction(step) == 0, "is not a multiple of"),
}


@cache
def exactly(draft: Any) -> Any:
    """A draft's validator class, with these rules in place of its own."""
    known = draft.VALIDATORS
    # In the drafts that lack these keywords, a flag beside `maximum` says whether it is exclusive.
    limits = _LIMITS if "exclusiveMaximum" in known else ["multipleOf"]
    rules = {name: partial(_limit, name) for name in limits}
    if "anyOf" in known:
        rules["anyOf"] = partial(_any_of, known["anyOf"])
    return extend(draft, rules)  # type: ignore[no-untyped-call]


def _limit(name: str, validator: Any, limit: Value, instance: Value, _: Value) -> Iterator[ValidationError]:
    holds, fault = _LIMITS[name]
    if validator.is_type(instance, "number") and not holds(Decimal(str(instance)), Decimal(str(limit))):
        yield ValidationError(f"{instance} {fault} {limit}")


def _any_of(
    usual: Any, validator: Any, branches: Value, instance: Value, schema: Value
) -> Iterator[ValidationError]:
    """Pydantic describes a Decimal as a number with limits, or else any text. The limits bind that too."""
    yield from usual(validator, branches, instance, schema)
    types = {str(branch.get("type")): branch for branch in branches if isinstance(branch, dict)}
    is_decimal = len(types) == len(branches) and types.keys() - {"null"} == {"number", "string"}
    if not (is_decimal and isinstance(instance, str) and _LIMITS.keys() & types["number"].keys()):
        return
    try:
        number = Exact.of(Decimal(instance))
    except InvalidOperation:
        if types["string"].keys() != {"type"}:
            return  # The schema names the words that it takes besides numbers.
        number = None
    if number is None:
        yield ValidationError(f"{instance!r} is not a number")
    else:
        yield from validator.descend(number, types["number"])
