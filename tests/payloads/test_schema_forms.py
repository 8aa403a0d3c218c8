from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel, Field, ValidationError

from reviews.payloads.choices import Choice
from reviews.payloads.editing import schema_answer, schema_fields
from reviews.payloads.values import MASK, Invalid
from tests.payloads.support import exact, format_of, posted, sent


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(BaseModel):
    city: str
    floor: int = 0


class Booking(BaseModel):
    confirmed: bool
    price: Decimal = Field(le=5000)
    day: date
    speed: Speed = Speed.SLOW
    bay: Literal[1, 2] | None = None
    address: Address | None = None
    tags: list[str] = []
    note: str = "none"


SCHEMA = Booking.model_json_schema()
GOOD = {("confirmed",): "false", ("price",): "1 234,50", ("day",): "2030-01-31"}


def fill(typed, schema=SCHEMA):
    return schema_answer(schema, posted(schema_fields(schema), typed))


def test_each_property_gets_a_fitting_input():
    assert [(f.label, f.kind, f.required, f.text) for f in schema_fields(SCHEMA)] == [
        ("Confirmed", "choice", True, ""),
        ("Price", "number", True, ""),
        ("Day", "text", True, ""),
        ("speed", "choice", False, "slow"),
        ("Bay", "choice", False, ""),
        ("address.city", "textarea", False, ""),
        ("address.floor", "integer", False, ""),
        ("Tags", "json", False, "[]"),
        ("Note", "textarea", False, "none"),
    ]


def test_a_filled_form_is_what_the_model_accepts():
    form = fill(GOOD | {("bay",): "2", ("address", "city"): "Leeds", ("note",): ""})
    assert form.errors == {}
    booking = Booking(**sent(format_of("Book?", schema=SCHEMA), Choice("answer", answer=form.payload)))
    assert (booking.confirmed, str(booking.price), booking.bay, booking.note) == (False, "1234.50", 2, "")
    assert booking.address == Address(city="Leeds")
    assert "address" not in fill(GOOD).payload


@pytest.mark.parametrize(
    ("typed", "path", "cause"),
    [
        ({("confirmed",): ""}, ("confirmed",), "is required"),
        ({("price",): "5001"}, ("price",), "maximum"),
        ({("price",): "1,000"}, ("price",), "ambiguous"),
        ({("day",): "2030-02-30"}, ("day",), "date"),
        ({("speed",): "warp"}, ("speed",), "one of the options"),
        ({("tags",): "[1]"}, ("tags",), "string"),
        ({("address", "floor"): "3"}, ("address", "city"), "is required"),
    ],
)
def test_a_violation_is_an_error_beside_its_input(typed, path, cause):
    [(name, message)] = fill(GOOD | typed).errors.items()
    assert name == next(field.name for field in schema_fields(SCHEMA) if field.path == path)
    assert cause in message


@pytest.mark.parametrize(
    ("schema", "typed", "answer"),
    [
        ({"type": "boolean"}, "false", False),
        ({"type": "number"}, "2,5", 2.5),
        ({"enum": [1, "1"]}, '"1"', "1"),
    ],
)
def test_a_schema_for_one_value_is_one_input(schema, typed, answer):
    form = fill({(): typed}, schema)
    assert (form.errors, exact(form.payload)) == ({}, exact(answer))
    assert list(fill({}, schema).errors.values()) == ["The answer is required."]


def test_a_recursive_schema_ends_in_a_json_editor():
    schema = {"type": "object", "properties": {"child": {"$ref": "#"}}}
    assert [field.kind for field in schema_fields(schema)] == ["json"]


def test_nan_does_not_pass_a_maximum():
    with pytest.raises(Invalid, match="not finite"):
        format_of("?", schema={"maximum": 5}).check(Choice("answer", answer=float("nan")))


def test_a_reference_outside_the_schema_is_not_read(tmp_path):
    (other := tmp_path / "anything.json").write_text("{}")
    with pytest.raises(Invalid, match="not fetched"):
        format_of("?", schema={"$ref": other.as_uri()}).check(Choice("answer", answer=1))


class Quote(BaseModel):
    price: Decimal = Field(Decimal(1), gt=0, le=5000)
    fee: Decimal | None = Field(None, le=10)
    tip: Decimal = Field(Decimal(0), multiple_of=Decimal("0.01"))
    size: float | str = 0


def quoted(**answer):
    return format_of("?", schema=Quote.model_json_schema()).check(Choice("answer", answer=answer)).answer


@pytest.mark.parametrize(
    ("name", "given"),
    [
        *(("price", text) for text in ("5001", "-1", "0", "1e9", "NaN", "many", "5000.0000000000000001")),
        ("price", Decimal("5000.0000000000000001")),
        ("price", Decimal("1e400")),
        ("price", MASK),
        ("fee", "10.01"),
        ("price", "1_000_000"),
        ("price", "1e999999"),
        ("tip", "0.005"),
    ],
)
def test_a_decimal_is_held_to_its_limits_as_text_and_as_a_number(name, given):
    with pytest.raises(ValidationError):
        Quote(**{name: given})
    with pytest.raises(Invalid) as refusal:
        quoted(**{name: given})
    assert refusal.value.path == (name,)


@pytest.mark.parametrize(
    "answer",
    [
        {"price": "5000.00", "fee": None, "size": "large"},
        {"price": Decimal("0.1"), "fee": "10", "size": "12"},
        {"tip": "19.99"},
        {"tip": Decimal("0.07")},
        {"tip": 19.99},
    ],
)
def test_a_decimal_within_its_limits_is_sent_as_it_was_given(answer):
    assert Quote(**answer)
    assert exact(quoted(**answer)) == exact(answer)


@pytest.mark.parametrize("maximum", [5, Decimal("4.5"), float("inf")])
def test_a_limit_can_be_any_kind_of_number(maximum):
    form = format_of("?", schema={"minimum": 0.1, "maximum": maximum})
    assert form.check(Choice("answer", answer=Decimal("0.1"))).answer == Decimal("0.1")


class Yes(BaseModel):
    type: Literal["approve"]


class No(BaseModel):
    type: Literal["reject"]
    reason: str


class Plan(BaseModel):
    days: list[Literal["mon", "tue"]] | None = Field(None, description="When to run.")
    start: date | None = None
    outcome: Yes | No


def test_an_input_says_what_it_takes_where_that_cannot_be_guessed():
    assert [field.help for field in schema_fields(Plan.model_json_schema())] == [
        'When to run. As JSON: ["mon" or "tue", …] or null',
        "Write it like 2030-01-31.",
        'As JSON: {"type": "approve"} or {"type": "reject", "reason": "text"}',
    ]


def test_an_error_in_a_tagged_union_is_about_the_branch_that_was_chosen():
    form = fill({("outcome",): '{"type": "reject"}'}, Plan.model_json_schema())

    assert list(form.errors.values()) == ["outcome.reason is required."]
