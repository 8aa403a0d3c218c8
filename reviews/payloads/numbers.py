"""Numbers as people write them."""

import re
from decimal import Decimal
from typing import Self

from reviews.payloads.text import one_line
from reviews.payloads.values import Invalid, Path, label

_SIGNS = str.maketrans("−－＋．，٫٬’\xa0\u202f\u2009", "--+.,.''   ")
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(
    r"(?P<whole>[+-]?(?!0)(\d{1,3}(?P<mark>[,.' ])\d{3}((?P=mark)\d{3})*|\d{1,2}(,\d{2})+,\d{3}))"
    r"((?P<point>[.,])(?P<fraction>\d+))?"
)
_AMBIGUOUS = re.compile(r"([+-]?(?!0)\d{1,3})([.,])(\d{3})")


class Exact(float):
    """A Decimal for a schema's validator, which takes it for a number. Its repr keeps every digit."""

    def __init__(self, number: Decimal) -> None:
        self.number = number

    def __repr__(self) -> str:
        return str(self.number)

    @classmethod
    def of(cls, number: Decimal) -> Self | None:
        """None where exact arithmetic is impossible, or would take without end."""
        _, digits, exponent = number.as_tuple()
        return cls(number) if number.is_finite() and len(digits) + abs(int(exponent)) < 2000 else None


def read_number(typed: str, path: Path = (), *, thousandths: bool = False) -> Decimal:
    """Read `1,234.50`, `1234,50` or `1 234`, and refuse what has two readings, such as `25,000`.

    With `thousandths`, the field is known to have three decimals, so the point in `1.085` is a decimal one.
    """
    text = typed.strip().translate(_SIGNS)
    if (two := _AMBIGUOUS.fullmatch(text)) and not (thousandths and two[2] == "."):
        whole, _, rest = two.groups()
        raise Invalid(f"{label(path)}: {text} is ambiguous. Write {whole}{rest} or {whole}.{rest}0.", path)
    if len(text) <= 400:
        if _PLAIN.fullmatch(text):
            return Decimal(text.replace(",", "."))
        if (grouped := _GROUPED.fullmatch(text)) and grouped["point"] != (grouped["mark"] or ","):
            return Decimal(
                f"{re.sub('[,. ]', '', grouped['whole'])}.{grouped['fraction'] or ''}".replace("'", "")
            )
    found = f"“{one_line(typed, 40)}” is not one" if text else "it is empty"
    raise Invalid(f"{label(path)} must be a number, and {found}.", path)
