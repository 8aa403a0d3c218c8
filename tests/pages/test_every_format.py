"""Each case is paused in a real graph and decided through the pages' own forms."""

from decimal import Decimal

import pytest
from pydantic import SecretStr

from reviews.payloads.inputs import input_name
from tests.pages.visitor import Visitor
from tests.payloads.case_formats import ANSWERS, CASES, EDIT_ACTIONS, EDITS, FORMATS, REJECT_NOTES
from tests.payloads.support import exact


def give(page, name, verdict):
    if verdict == "approve":
        return page.press("#approve")
    if verdict == "reject":
        return page.press("#confirm-reject", {"notes": REJECT_NOTES.get(name, "")})
    if verdict == "answer":
        answer, value = ANSWERS[name], CASES[name]["value"]
        return page.press(
            "#answer", {"answer": answer if isinstance(answer, str) else str(value["options"].index(answer))}
        )
    path, text = EDITS[name]
    typed = {input_name(path): text}
    for index, (kind, notes) in enumerate(EDIT_ACTIONS.get(name, ())):
        typed |= {f"action-{index}": kind.replace("edit", "approve"), f"action-{index}-text": notes}
    return page.follow("#edit").press("#preview", typed).press("#confirm")


@pytest.mark.parametrize("name", CASES)
def test_a_node_gets_exactly_what_it_expects_and_nothing_else_is_offered(desk, as_ana, name):
    desk.configure("plain", format=FORMATS[name])
    expected = {verdict: found["resume"] for verdict, found in CASES[name]["expects"].items() if found}

    for verdict, resume in expected.items():
        pause = desk.pause(payload=CASES[name]["value"])
        page = as_ana.open(pause)
        assert page.buttons == set(expected)
        assert "cannot be sent" not in page.follow("What each button sends").pane.text
        assert give(page, name, verdict).status == 200
        desk.deliver()

        assert exact(desk.notes("received", pause.thread_id)) == exact([resume])
        assert "The verdict was delivered." in as_ana.open(pause).one("#standing").text


def test_a_form_is_checked_against_its_schema_and_keeps_what_was_typed(make_desk, ana):
    desk = make_desk('[graphs.form]\npath = "tests.pages.graphs:form"')
    page = Visitor(ana).open(desk.pause("form"))

    refused = page.press("#answer", {"Bay (required)": "12", "Price (required)": "12,5O"})
    assert refused.status == 422
    assert refused.one(f"#{input_name(('price',))}").value == "12,5O"
    assert "12,5O" in refused.one(f"#{input_name(('price',))}-about").text

    refused.press("#answer", {"Bay (required)": "4", "Price (required)": "1,234.50"})
    desk.deliver()
    assert exact(desk.notes("received")) == exact([{"bay": 4, "price": Decimal("1234.50")}])


def test_what_each_button_sends_is_shown_without_secrets(desk, as_ana):
    page = as_ana.open(desk.pause(payload={"action": "call_api", "key": SecretStr("hush-hush")}))

    sends = page.follow("What each button sends")
    assert '"approved": true' in sends.pane.text
    assert '"approved": false' in sends.pane.text
    assert all("hush" not in one.html for one in (page, sends, page.follow("Raw JSON")))


def test_a_large_payload_is_not_repeated_for_each_button(desk, as_ana):
    page = as_ana.open(desk.pause(payload={"action": "publish", "body": "word " * 50_000}))

    assert page.html.count("word ") == 50_000
    assert page.follow("What each button sends").pane.text.count("(exactly as in the payload)") == 4


def test_a_pause_with_no_format_names_its_line_of_config_and_offers_nothing(desk, as_ana):
    desk.configure("plain", format=None)
    page = as_ana.open(desk.pause())

    assert "[graphs.plain.nodes.ask]" in page.pane.text
    assert "Sample Supplies" in page.one(".payload").text
    assert page.buttons == set()


def test_a_breakpoint_shows_its_state_and_says_that_a_reject_ends_the_thread(desk, as_ana):
    page = as_ana.open(desk.pause("before", amount=40, payee="Sample Supplies"))

    assert "Sample Supplies" in page.one(".payload").text
    assert "The thread will be ended as rejected." in page.one("#rejecting").text
    page.follow("#edit").press("#preview", {"amount": "45"}).press("#confirm")
    desk.deliver()
    assert desk.notes("effect") == [{"amount": 45, "payee": "Sample Supplies"}]


def test_a_payload_past_the_limit_is_not_shown_and_can_only_be_rejected(desk, as_ana):
    deep = "the innermost value"
    for _ in range(90):
        deep = [deep]
    page = as_ana.open(desk.pause(payload={"action": "store", "deep": deep}))

    assert "limit of 64 levels" in page.pane.text
    assert "innermost" not in page.html
    assert page.buttons == {"reject"}
    page.press("#confirm-reject")
    desk.deliver()
    assert desk.notes("received")[0]["approved"] is False
