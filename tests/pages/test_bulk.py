from reviews.models import Verdict
from tests.support.desk import WIRE

MAIL = {"action": "send_email", "to": "dana@example.com"}


def select(visitor, *pauses):
    return visitor.get("/bulk/", pause=[pause.id for pause in pauses])


def test_each_payload_is_shown_and_each_is_rejected_with_the_note(desk, as_ana):
    page = select(as_ana, desk.pause(payload=MAIL), desk.pause())

    assert [table.all("td")[1].text for table in page.all(".fields")] == ["dana@example.com", "40.00"]
    assert not page.all("#approve-all")
    assert page.press("#reject-all", {"notes": "Not today."}).heading == "2 of 2 verdicts recorded"
    desk.deliver()
    assert [(got["approved"], got["notes"]) for got in desk.notes("received")] == [(False, "Not today.")] * 2


def test_only_actions_that_config_allows_are_approved_together(desk, as_ana):
    desk.configure("plain", actions={"send_email": {"bulk_approve": True}})
    page = select(as_ana, desk.pause(payload=MAIL), desk.pause())

    assert page.one("#approve-all").text == "Approve 1 of 2"
    approved, left = page.press("#approve-all").one(".results").all("li")
    desk.deliver()
    assert approved.text.endswith("approved")
    assert "bulk_approve is not set" in left.text
    assert desk.notes("effect") == [MAIL]


def test_a_pause_that_changed_or_was_decided_meanwhile_is_reported_and_left(desk, as_ana):
    desk.configure("plain", bulk_approve=True)
    changed, taken, fine = desk.pause(), desk.pause(), desk.pause()
    page = select(as_ana, changed, taken, fine)
    desk.decide(taken, "reject", by="omar")
    desk.cue("draft-ask", WIRE | {"amount": "98000.00"})
    desk.call(changed.thread_id, "invoke", None)

    results = [one.text for one in page.press("#approve-all").one(".results").all("li")]

    assert "no longer the one that you reviewed" in results[0]
    assert "already rejected by omar@example.com" in results[1]
    assert Verdict.objects.get(kind="approve").pause == fine


def test_another_signers_edit_is_never_countersigned_in_bulk(desk, as_ana):
    desk.configure("plain", bulk_approve=True, acts_on_payload=True, signatures=[{"count": 2}])
    edited, plain = desk.pause(), desk.pause()
    desk.decide(edited, "edit", by="omar", payload=WIRE | {"amount": "4000.00"})

    results = select(as_ana, edited, plain).press("#approve-all").one(".results").all("li")

    assert "An earlier signer changed it" in results[0].text
    assert results[1].text.endswith("signed, needs more")
