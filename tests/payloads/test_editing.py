import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from reviews.payloads.editing import MAX_INPUTS, fields
from reviews.payloads.guards import is_protected
from reviews.payloads.numbers import read_number
from tests.payloads.case_formats import CASES, FORMATS
from tests.payloads.support import edit, exact, format_of, values


@given(values)
def test_an_untouched_form_returns_the_identical_value(value):
    edited = edit(value, {})
    assert (edited.errors, exact(edited.payload)) == ({}, exact(value))


@given(values)
def test_editing_one_field_or_the_json_leaves_the_rest_identical(value):
    payload = {"qty": 1, "rest": value}
    whole = fields(payload, lambda path: True)[-1].text.replace('"qty": 1', '"qty": 2', 1)
    for typed in ({("qty",): "2"}, {(): whole}):
        edited = edit(payload, typed)
        assert (edited.errors, exact(edited.payload)) == ({}, exact({"qty": 2, "rest": value}))


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_a_grouped_amount_is_read_in_any_convention(number, marks):
    assert read_number(f"{number:,f}".translate(str.maketrans(",.", marks))) == number


@pytest.mark.parametrize(
    ("old", "typed", "new"),
    [
        (Decimal("1.00"), " 1,234.50 ", Decimal("1234.50")),
        (Decimal("1.00"), "1234,50", Decimal("1234.50")),
        (Decimal("1.00"), "1,23,456.50", Decimal("123456.50")),
        (Decimal("1.00"), "−٣٬٥٠٠٫٢٥", Decimal("-3500.25")),
        (Decimal("1.075"), "1.085", Decimal("1.085")),
        (1.0, "0,125", 0.125),
        (1.0, "2", 2.0),
        (1, "9 007 199 254 740 993", 9007199254740993),
        (1, "1.000.000", 1000000),
        ("1250.10", "1.200,00", "1200.00"),
        (True, "false", False),
        (date(2030, 1, 1), "2030-02-03 ", date(2030, 2, 3)),
        (None, '"2030-02-03"', "2030-02-03"),
        ([], '["a"]', ["a"]),
        ("a\nb", "a\nc", "a\nc"),
        ("a\r\nb\nc\r\nd", "a\nb\nnew\nd", "a\r\nb\nnew\r\nd"),
    ],
)
def test_what_people_type_keeps_the_type_of_the_field(old, typed, new):
    edited = edit({"amount": old}, {("amount",): typed})
    assert (edited.errors, exact(edited.payload)) == ({}, exact({"amount": new}))


@pytest.mark.parametrize(
    ("old", "typed", "cause"),
    [
        (Decimal(1), "12,5O", "“12,5O” is not one"),
        ("1250.10", "12,5O", "“12,5O” is not one"),
        (Decimal(1), "25,000", "ambiguous. Write 25000 or 25.0000"),
        (1.5, "25.000", "ambiguous"),
        (1.5, "1,234,56", "must be a number"),
        (1.5, "nan", "must be a number"),
        (1.5, "1e999", "more digits"),
        (1, "", "it is empty"),
        (1, "2.5", "whole number"),
        (1, str(2**64), "64 bits"),
        ("a", "a\0", "NUL"),
        (None, "soon", "double quotes"),
        (None, "NaN", "NaN is no number"),
        (None, '"\\ud800"', "surrogate"),
        (None, '{"a": 1, "a": 2}', "appears twice"),
        pytest.param(None, "[" * 100_000, "JSON", id="deep"),
    ],
)
def test_bad_input_is_an_error_beside_its_field(old, typed, cause):
    payload = {"amount": old}
    edited = edit(payload, {("amount",): typed})
    [(name, message)] = edited.errors.items()
    assert name == fields(payload, lambda path: True)[0].name
    assert message.startswith("amount")
    assert cause in message


def test_text_that_only_looks_like_a_number_stays_as_typed():
    assert edit({"order": "000912"}, {("order",): "000913-B"}).payload == {"order": "000913-B"}


def test_an_item_added_in_json_joins_an_edit_of_a_field():
    payload = {"to": "a", "lines": [{"price": Decimal("1.50")}]}
    whole = json.dumps({"to": "a", "lines": [{"price": "1.50"}, {"price": "2.00"}]})
    edited = edit(payload, {(): whole, ("lines", 0, "price"): "3"})
    assert exact(edited.payload["lines"]) == exact([{"price": Decimal(3)}, {"price": Decimal("2.00")}])


def test_an_edit_of_a_field_that_the_json_moved_is_refused():
    edited = edit({"lines": [1, 1, 2]}, {(): '{"lines": [1, 2]}', ("lines", 0): "5"})
    assert "also in the JSON" in "".join(edited.errors.values())


def test_a_long_list_gets_one_json_editor_beside_the_other_inputs():
    found = fields({"to": "a", "rows": list(range(MAX_INPUTS * 100))}, lambda path: True)
    assert [(field.label, field.kind) for field in found] == [("to", "text"), ("rows", "json")]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("middleware_two_actions", ["volume", "gib"]),
        ("inbox_email", ["to[0]", "subject", "body", "urgent", "attachments"]),
        ("inbox_respond_only", []),
        (
            "field_confidence_crops",
            ["document", "page", *(f"fields.{key}.value" for key in ("invoice_no", "total", "due_date"))],
        ),
    ],
)
def test_envelopes_and_evidence_get_no_input(name, labels):
    payload = CASES[name]["value"]
    found = fields(payload, format_of(payload, FORMATS[name]).editable)
    assert [field.label for field in found if not field.whole] == labels


def test_the_json_editor_neither_shows_a_secret_nor_changes_a_locked_field():
    payload = {"action": "refund", "key": SecretStr("hunter2"), "qty": 1}
    editable = format_of(payload, "verdict", acts_on_payload=True).editable
    whole = fields(payload, editable)[-1].text
    assert "hunter2" not in whole
    edited = edit(payload, {(): whole.replace("refund", "pay")}, editable)
    assert list(edited.errors.values()) == ["action cannot be edited."]


def test_evidence_kept_as_a_map_for_each_part_cannot_be_edited():
    payload = {"total": "9", "confidence": {"total": 0.4}, "crops": {"total": b"GIF8"}}
    assert [key for key in payload if not is_protected(payload, (key,))] == ["total"]
