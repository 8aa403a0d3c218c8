from datetime import date
from decimal import Decimal
from uuid import UUID

import pytest

from reviews.models import Verdict
from reviews.payloads.inputs import input_name
from tests.payloads.case_formats import CASES
from tests.payloads.support import exact

ORDER = {
    "action": "place_order",
    "total": Decimal("1284.50"),
    "due": date(2030, 1, 31),
    "id": UUID(int=7),
    "ledger": 2**63,
    "unit": None,
    "memo": "\nFirst line\r\nsecond line  \n",
    "lines": [{"sku": "000912", "qty": 4}],
}


@pytest.fixture(autouse=True)
def editable(desk):
    desk.configure("plain", acts_on_payload=True)


def test_only_the_edited_field_changes_and_the_difference_is_confirmed_first(desk, as_ana):
    confirming = (
        as_ana.open(desk.pause(payload=ORDER)).follow("#edit").press("#preview", {"total": "1 234,50"})
    )

    assert confirming.one(".diff").one("tbody").text == "total1284.50 Decimal1234.50 Decimal"
    assert not Verdict.objects.exists()
    confirming.press("#confirm", {"notes": "Misread."})
    desk.deliver()
    (received,) = desk.notes("received")
    assert exact(received["payload"]) == exact(ORDER | {"total": Decimal("1234.50")})
    assert received["notes"] == "Misread."


def test_a_mistyped_number_is_an_error_beside_its_field_and_all_that_was_typed_stays(desk, as_ana):
    form = as_ana.open(desk.pause(payload=ORDER)).follow("#edit")

    page = form.press("#preview", {"total": "12,5O", "lines[0].qty": "5"})

    total = input_name(("total",))
    assert page.status == 422
    assert (page.one(f"#{total}").value, page.one(f"#{total}")["aria-invalid"]) == ("12,5O", "true")
    assert "must be a number" in page.one(f"#{total}-about").text
    assert page.one(f"#{input_name(('lines', 0, 'qty'))}").value == "5"


def test_going_back_from_the_confirmation_keeps_the_edit(desk, as_ana):
    form = as_ana.open(desk.pause(payload=ORDER)).follow("#edit")

    again = form.press("#preview", {"memo": "\nOther\nlines"}).press("#back")

    assert again.one(f"#{input_name(('memo',))}").value == "\r\nOther\r\nlines"


def test_an_untouched_form_records_nothing(desk, as_ana):
    page = as_ana.open(desk.pause(payload=ORDER)).follow("#edit").press("#preview")

    assert (page.status, "Nothing was changed." in page.pane.text) == (422, True)


def test_the_name_of_the_action_has_no_input_and_cannot_be_changed_as_json(desk, as_ana):
    form = as_ana.open(desk.pause()).follow("#edit")
    whole = form.one(f"#{input_name(())}")

    page = form.press("#preview", {whole["name"]: whole.value.replace("wire_transfer", "delete_all")})

    assert not form.all(f"#{input_name(('action',))}")
    assert "action cannot be edited" in page.pane.text


def test_without_acts_on_payload_the_page_names_the_setting(desk, as_ana):
    desk.configure("plain", acts_on_payload=False)
    page = as_ana.open(desk.pause())

    assert page.buttons == {"approve", "reject"}
    assert "acts_on_payload = true" in page.pane.text


def test_an_edit_of_a_payload_that_has_changed_is_refused_and_handed_back(desk, as_ana):
    pause = desk.pause()
    form = as_ana.open(pause).follow("#edit")
    desk.cue("draft-ask", {"action": "delete_account"})
    desk.call(pause.thread_id, "invoke", None)
    desk.watch()

    page = form.press("#preview", {"payee": "Typed With Care"})

    assert page.status == 409
    assert "Typed With Care" in page.pane.text
    assert not Verdict.objects.exists()


def test_the_second_signer_is_shown_the_edit_and_signs_that(desk, as_ana, as_omar):
    desk.configure("plain", signatures=[{"count": 2}])
    pause = desk.pause()
    early = as_omar.open(pause)
    as_ana.open(pause).follow("#edit").press("#preview", {"amount": "45.00"}).press("#confirm")

    assert "approve" not in as_ana.open(pause).buttons
    page = early.press("#approve")
    assert page.status == 409
    assert "45.00" in page.heading
    assert "Edited and approved by ana@example.com" in page.one("#standing").text
    assert page.one(".diff").one("tbody").text == "amount40.0045.00"
    assert page.follow("#edit").one(f"#{input_name(('amount',))}").value == "45.00"

    page.press("#approve")
    desk.deliver()
    (received,) = desk.notes("received")
    assert (received["amount"], received["approvers"]) == ("45.00", ["ana@example.com", "omar@example.com"])


def test_a_batch_approved_in_part_never_reads_as_approved(desk, as_ana, as_omar):
    desk.configure("plain", signatures=[{"count": 2}])
    pause = desk.pause(payload=CASES["middleware_two_actions"]["value"])
    as_ana.open(pause).follow("#edit").press("#preview", {"action-1": "reject"}).press("#confirm")

    page = as_omar.open(pause)
    assert (page.heading, page.one("#approve").text) == ("1 of 2 actions will run.", "Run 1 of 2 actions A")
    assert "Partly approved by ana@example.com" in page.one("#standing").text
    page.press("#approve")
    desk.deliver()
    assert desk.notes("received") == [{"decisions": [{"type": "approve"}, {"type": "reject"}]}]
    assert "partly approved" in as_ana.get(show="decided").one("#rows").text
