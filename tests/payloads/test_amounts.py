from decimal import Decimal

import pytest
from pydantic import ValidationError

from reviews.payloads.amounts import signatures_needed
from reviews.payloads.specs import SignatureRule

RULES = [SignatureRule(field="amount", above="10000", count=2)]


@pytest.mark.parametrize(
    "amount", [10000, 1e4, "10000.00", "9,999.50", Decimal("25.000"), -5, {"value": "12"}]
)
def test_an_amount_up_to_the_limit_needs_one_signature(amount):
    assert signatures_needed(RULES, {"amount": amount}) == 1


@pytest.mark.parametrize(
    "amount",
    [
        *(10000.01, -20000, Decimal("10000." + "0" * 40 + "1"), {"value": 20000}, "1e9"),
        *("25,000", "25.000", "5k", "", None, True, [1], float("nan"), "NaN", Decimal("sNaN")),
    ],
)
def test_an_amount_that_is_larger_or_in_doubt_counts_as_above(amount):
    assert signatures_needed(RULES, {"amount": amount}) == 2


def test_the_strictest_rule_holds_and_a_missing_field_counts_as_above():
    rules = [SignatureRule(count=2), SignatureRule(field="lines.0.total", above=5, count=3)]
    assert [signatures_needed(rules, args) for args in ({"lines": [{"total": 5}]}, {}, "text")] == [2, 3, 3]
    assert signatures_needed([], {}) == 1


@pytest.mark.parametrize(
    "rule",
    [{"count": 0}, {"count": True}, {"above": 5}, {"field": "a"}]
    + [{"field": "a", "above": above} for above in ("10,000", "10.000", "nan", True, -1)],
)
def test_a_rule_that_could_be_misread_is_refused(rule):
    with pytest.raises(ValidationError):
        SignatureRule(**{"count": 2} | rule)
