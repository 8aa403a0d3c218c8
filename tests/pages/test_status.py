"""The pages say what became of a pause, and what went before it."""

import pytest
from langgraph.checkpoint.postgres import PostgresSaver

from reviews.models import Content
from reviews.runtime import history
from reviews.workflow import agents
from reviews.workflow.links import thread_path
from tests.pages.graphs import serializer
from tests.pages.visitor import Visitor
from tests.support.desk import ITEMS, WIRE
from tests.support.graphs import plain

CHATS = "".join(
    f'[graphs.{name}]\npath = "tests.pages.graphs:{name}"\nthread_prefix = "{name}/"\nformat = "bool"\n'
    for name in ("chat", "delta")
)


def test_a_stale_page_says_who_decided_and_never_answers_the_next_question(desk, as_ana):
    fee = desk.pause("twice", items=[WIRE, WIRE | {"amount": "98000.00"}])
    stale = as_ana.open(fee)
    desk.settle(fee, by="omar")

    page = stale.press("#approve")

    assert (page.status, page.buttons) == (409, set())
    assert "already approved by omar@example.com" in page.one("#refusal").text
    assert "98000.00" in page.one(".siblings").text
    assert not page.all(".other")
    assert desk.notes("effect") == [WIRE]


def test_a_payload_that_drifted_finds_its_reviewer_and_shows_the_difference(desk, as_ana, as_omar):
    pause = desk.pause()
    desk.cue("draft-ask", WIRE | {"amount": "400.00"})
    desk.settle(pause)

    page = as_ana.get().follow("One that you signed came back")

    assert page.one(".diff").one("tbody").text == "amount40.00400.00"
    assert "its action has not run" in page.one(".flagged").text
    assert as_omar.get().one("#returns").text == ""


def test_a_failure_finds_its_reviewer_and_only_an_operator_gets_the_error_and_remedies(desk, as_ana, as_otto):
    pause = desk.pause()
    desk.cue("taken-ask", "raise-once")
    desk.settle(pause)

    plain, full = as_ana.get().follow("Your verdict’s delivery failed"), as_otto.open(pause)
    assert "The delivery failed." in plain.one("#standing").text
    assert "told to raise" not in plain.html
    assert not plain.all(".remedy")
    assert full.all("summary")[1].text == "ConnectionError: told to raise at taken-ask"
    assert "it will happen twice" in full.one("#remedy-continue").text

    full.press("Continue the run")
    assert full.press("Continue the run").status == 409
    desk.deliver()
    assert desk.notes("effect") == [WIRE]
    assert as_ana.get().one("#returns").text == ""


def test_an_operator_ends_a_pending_thread_after_being_told_what_that_does(desk, as_ana, as_otto):
    first, _ = desk.pending(desk.start("fanout", items=["One?", "Two?"]))
    asking = as_otto.open(first).follow("End thread")

    assert "1 other open pause will be ended too" in asking.one("#remedy-end").text
    assert "End thread" not in as_ana.open(first).pane.text
    asking.press("End the thread")
    desk.deliver()
    assert "otto@example.com ended the thread" in as_ana.open(first).one("#standing").text


def test_what_was_rejected_and_is_proposed_again_shows_the_earlier_reject(desk, as_ana):
    first = desk.settle(desk.pause(), "reject", by="omar", notes="Wrong payee.")
    again, other = desk.pause(), desk.pause(payload=WIRE | {"amount": "1.00"})
    redrafted = desk.pause(thread_id=first.thread_id, payload=WIRE | {"amount": "39.00"})

    assert "This same proposal was rejected before, by omar@example.com" in as_ana.open(again).pane.text
    assert "Wrong payee." in as_ana.open(again).pane.text
    assert "An earlier version was rejected" in as_ana.open(redrafted).pane.text
    assert "rejected" not in as_ana.open(other).pane.text


def test_the_timeline_tells_the_steps_the_verdict_and_what_the_run_did_next(desk, as_ana):
    pause = desk.settle(desk.pause(), by="omar")

    assert [entry.one("span").text for entry in as_ana.open(pause).one(".timeline").all("li")] == [
        "The run was given input.",
        "The agent paused, and a review opened.",
        "omar@example.com approved this review.",
        "ask finished.",
        "finish finished.",
        "The verdict on this review was delivered.",
    ]


def test_only_the_latest_steps_of_a_long_thread_are_read(desk, as_ana, monkeypatch):
    monkeypatch.setattr(history, "MOST_STEPS", 3)
    pause = desk.settle(desk.pause())

    assert [step.nodes for step in history.steps(agents.checkpoints(), pause.thread_id)] == [
        (),
        ("ask",),
        ("finish",),
    ]
    assert "Only the latest steps" in as_ana.open(pause).one(".timeline").text


@pytest.mark.parametrize("graph", ["chat", "delta"])
def test_messages_are_for_reviewers_and_state_for_operators_and_neither_passes_for_whole(
    make_desk, ana, otto, graph
):
    desk = make_desk(CHATS)
    said = [("system", "system-only-prompt"), ("user", "My parcel is late.")]
    pause = desk.pause(graph, messages=said, metadata={"api_key": "metadata-only-value"})
    url = f"{thread_path(pause.thread_id)}&view=state"

    reviewing, operating = Visitor(ana).get(url), Visitor(otto).get(url)

    assert [one.text for one in reviewing.one(".messages").all(".block")] == [
        said[1][1],
        "I will refund the parcel.",
    ]
    assert "-only-" not in reviewing.html
    assert "ledger-only-value" in operating.html
    assert "metadata-only-value" not in operating.html
    assert (
        ("This is not all of it." in operating.html)
        == ("not the whole" in reviewing.html)
        == (graph == "delta")
    )
    desk.configure(graph, show_state=True)
    assert "ledger-only-value" in Visitor(ana).get(url).html


def test_in_an_outage_the_stored_copy_is_shown_and_no_thread_is_called_unknown(desk, as_ana, settings):
    pause = desk.pause()
    elsewhere = f"{desk.url}{'&' if '?' in desk.url else '?'}options=-csearch_path%3Dnowhere"
    settings.ENV = settings.ENV.model_copy(update={"checkpoints_url": elsewhere})

    stored, unknown = as_ana.open(pause), as_ana.get("/threads/other/")

    assert "This is Pausedesk’s stored copy." in stored.pane.text
    assert "Sample Supplies" in stored.one(".payload").text
    assert (unknown.status, unknown.heading) == (503, "This thread cannot be read just now")
    agents.checkpoints().pool.drain()


def test_a_pause_whose_payload_was_erased_still_has_its_page(desk, as_ana):
    pause = desk.settle(desk.pause(), "reject", notes="Private.")
    Content.objects.update(data=None)

    page = as_ana.open(pause)

    assert "An admin erased this thread's payloads." in page.one(".payload").text
    assert "Rejected by you" in page.one("#standing").text
    assert "Private." not in as_ana.open(desk.pause()).html


def test_with_encrypted_checkpoints_values_are_on_the_review_and_nowhere_else(desk, as_ana, settings):
    settings.ENV = settings.ENV.model_copy(update={"serializer": "tests.pages.graphs:serializer"})
    with PostgresSaver.from_conn_string(desk.url) as saver:
        saver.serde = serializer
        config = {"configurable": {"thread_id": "plain/1", "scratch": str(desk.scratch)}}
        plain.compile(checkpointer=saver).invoke({"payload": WIRE}, config)

    page = as_ana.get(thread_path("plain/1"))

    assert page.heading == "40.00 will be wired to Sample Supplies."
    assert "Sample" not in page.one("title").text + as_ana.get().html
    assert as_ana.get(q="supplies").queue == []
    agents.checkpoints().pool.drain()


def test_each_pause_of_a_fan_out_is_on_the_page_with_its_own_payload_and_button(desk, as_ana):
    items = [ITEMS[0], {"action": "send_email", "to": "dana@example.com"}, WIRE]
    page = as_ana.get(thread_path(thread := desk.start("fanout", items=items)))
    email, wire = page.all(".other")

    assert ("dana@example.com" in email.text, "Sample Supplies" in wire.text) == (True, True)
    page.press("Send this email")
    desk.deliver()
    assert (desk.notes("effect"), len(desk.pending(thread))) == (items[1:2], 2)


def test_the_link_to_the_audit_log_shows_this_thread_alone(desk, as_ana):
    pause, other = desk.pause(), desk.pause()

    log = as_ana.open(pause).follow("This thread in the audit log").text

    assert (pause.thread_id in log, other.thread_id in log) == (True, False)
