"""How many people must sign an action."""

from collections.abc import Sequence
from decimal import Decimal

from reviews.payloads.diff import MISSING, find
from reviews.payloads.numbers import read_number
from reviews.payloads.specs import SignatureRule
from reviews.payloads.values import Invalid, Value


def signatures_needed(rules: Sequence[SignatureRule], args: Value) -> int:
    """The highest count among the rules that apply, and at least 1."""
    return max((rule.count for rule in rules if _applies(rule, args)), default=1)


def _applies(rule: SignatureRule, args: Value) -> bool:
    if rule.field is None or rule.above is None:
        return True
    amount = _amount(find(args, rule.field))
    # A negative amount moves as much money, the other way. Unlike abs(), copy_abs() never rounds.
    return amount is None or not amount.is_finite() or amount.copy_abs() > rule.above


def _amount(value: Value) -> Decimal | None:
    if value is MISSING or isinstance(value, bool):
        return None
    if isinstance(value, int | float | Decimal):
        return Decimal(str(value))
    try:
        return read_number(value) if isinstance(value, str) else None
    except Invalid:
        return None
