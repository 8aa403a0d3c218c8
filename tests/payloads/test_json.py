import json
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from pydantic import SecretStr

from reviews.payloads.restoring import from_json
from reviews.payloads.values import Invalid, to_json
from tests.payloads.support import exact, values

BERLIN = ZoneInfo("Europe/Berlin")


@given(values)
def test_untouched_json_gives_the_identical_value_and_shows_no_secret(value):
    text = json.dumps(to_json(value), allow_nan=False)
    assert "hunter2" not in text
    assert exact(from_json(json.loads(text), value)) == exact(value)


@pytest.mark.parametrize(
    ("like", "edited", "restored"),
    [
        (Decimal("1.10"), "2.50", Decimal("2.50")),
        (Decimal("1.10"), 0.1, Decimal("0.1")),
        (1.5, 2, 2.0),
        (2**53 + 1, str(2**53), 2**53),
        (date(2030, 1, 1), "2030-02-01", date(2030, 2, 1)),
        (datetime(2030, 1, 1, tzinfo=BERLIN), "2030-07-01 09:00", datetime(2030, 7, 1, 9, tzinfo=BERLIN)),
        (UUID(int=1), str(UUID(int=2)), UUID(int=2)),
        ({1: "a"}, {"1": "b", "2": "c"}, {1: "b", 2: "c"}),
        ({"a", "b"}, ["a", "c"], {"a", "c"}),
        ([Decimal(1)], ["1", "2"], [Decimal(1), Decimal(2)]),
        (["x", Decimal(1), date(2030, 1, 1)], ["1", "2030-01-01"], [Decimal(1), date(2030, 1, 1)]),
    ],
)
def test_an_edit_takes_the_type_of_the_original(like, edited, restored):
    assert exact(from_json(edited, like)) == exact(restored)


@pytest.mark.parametrize(
    ("like", "edited", "cause"),
    [
        (Decimal(1), 1234567890.123456789, "too many digits"),
        ("40", 40, "must be text"),
        (40, 1.5, "whole number"),
        (40, True, "whole number"),
        (2**53 + 1, 2**53, "looks rounded"),
        (date(2030, 1, 1), "02/03/2030", "year-month-day"),
        (SecretStr("a"), "b", "secret"),
        ([1], {}, "a list"),
    ],
)
def test_an_edit_of_another_type_is_refused_by_name(like, edited, cause):
    with pytest.raises(Invalid, match=f"^field .*{cause}"):
        from_json({"field": edited}, {"field": like})
