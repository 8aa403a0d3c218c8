from decimal import Decimal

import pytest

from reviews.models import Delivery, Event, Pause
from reviews.payloads.choices import ActionChoice
from reviews.workflow.errors import BadVerdict, Conflict, Forbidden
from tests.support.desk import WIRE

ABOVE = [{"field": "amount", "above": "10000", "count": 2}]
LARGE = WIRE | {"amount": "48000.00"}
BATCH = {
    "action_requests": [{"name": "log", "args": {}}, {"name": "wire_transfer", "args": {"amount": 48000}}],
    "review_configs": [
        {"action_name": name, "allowed_decisions": ["approve", "reject"]} for name in ("log", "wire_transfer")
    ],
}


@pytest.fixture
def desk(desk):
    desk.configure("plain", acts_on_payload=True, actions={"wire_transfer": {"signatures": ABOVE}})
    desk.cue("acts-on-payload")
    return desk


def fresh(pause):
    return Pause.objects.get(id=pause.id)


def test_the_graph_gets_one_resume_that_names_every_signer(desk):
    pause = desk.pause(payload=LARGE)

    assert (pause.signatures_needed, desk.settle(pause, notes="One.").status) == (2, "pending")
    assert desk.settle(pause, by="omar", notes="Two.").status == "delivered"
    (received,) = desk.notes("received")
    assert (received["approvers"], received["notes"]) == (
        ["ana@example.com", "omar@example.com"],
        "One.\nTwo.",
    )
    assert list(Event.objects.order_by("seq").values_list("kind", flat=True))[1:3] == ["signed", "decided"]


def test_one_person_cannot_sign_twice(desk):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause)

    with pytest.raises(Conflict, match="already signed"):
        desk.decide(pause)


@pytest.mark.parametrize(
    ("amount", "needed"),
    [("10000.00", 1), (Decimal("10000.01"), 2), ("25,000", 2), ("25.000", 2), (float("nan"), 2), (None, 2)],
)
def test_an_amount_that_is_above_or_unclear_needs_both(desk, amount, needed):
    assert desk.pause(payload=WIRE | {"amount": amount}).signatures_needed == needed


@pytest.mark.parametrize(("asked", "edited"), [(LARGE, WIRE), (WIRE, LARGE)])
def test_the_policy_holds_for_both_the_original_and_the_edit(desk, asked, edited):
    pause = desk.pause(payload=asked)

    assert not desk.decide(pause, "edit", payload=edited).is_final
    with pytest.raises(Conflict, match=r"ana@example\.com edited"):
        desk.decide(pause, by="omar")
    assert desk.settle(fresh(pause), by="omar").status == "delivered"
    assert desk.notes("effect") == [edited]


def test_an_edit_voids_earlier_signatures(desk):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause)

    assert desk.decide(pause, "edit", by="omar", payload=WIRE).signers == ("omar@example.com",)
    assert not Delivery.objects.exists()
    assert desk.decide(fresh(pause)).signers == ("omar@example.com", "ana@example.com")


def test_undoing_an_edit_is_a_new_proposal_too(desk):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause, "edit", payload=WIRE)
    saw_the_edit = fresh(pause)
    desk.decide(saw_the_edit, "edit", by="omar", payload=LARGE)

    with pytest.raises(Conflict):
        desk.decide(saw_the_edit, by="otto")


def test_any_reject_is_final(desk):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause)

    assert desk.settle(pause, "reject", by="omar").status == "delivered"
    assert desk.notes("received")[0]["approvers"] == ["omar@example.com"]
    with pytest.raises(Conflict, match=r"rejected by omar@example\.com"):
        desk.decide(pause, by="otto")


def test_a_changed_payload_loses_its_signatures(desk):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause)
    desk.cue("draft-ask", LARGE | {"action": "wire_transfer_abroad"})
    desk.call(pause.thread_id, "invoke", None)

    assert desk.pending()[0].signatures_given == 0


def test_the_policy_is_applied_to_each_action_of_a_batch(desk):
    needs_both, needs_one = desk.pause(payload=BATCH), desk.pause(payload=BATCH)
    yes, no = ActionChoice("approve"), ActionChoice("reject")

    assert desk.decide(needs_one, actions=(yes, no)).is_final
    assert not desk.decide(needs_both, actions=(no, yes)).is_final
    with pytest.raises(BadVerdict, match="reject is final"):
        desk.decide(fresh(needs_both), by="omar", actions=(yes, yes))
    assert desk.decide(fresh(needs_both), by="omar").is_final


@pytest.mark.parametrize("written", ["ana@example.com", " Ana@Example.com", "Ana <ana@example.com>"])
def test_whoever_asked_for_the_run_cannot_sign_it_but_can_reject_it(desk, written):
    pause = desk.pause(metadata={"requested_by": written})

    with pytest.raises(Forbidden, match="someone else"):
        desk.decide(pause)
    assert desk.decide(pause, "reject").is_final


def test_who_asked_is_remembered_after_the_application_updates_the_state(desk):
    thread = desk.start("before", amount=1, payee="Sample", metadata={"requested_by": "ana@example.com"})
    desk.call(thread, "update_state", {"amount": 2})

    assert desk.pending()[0].requested_by == "ana@example.com"


def test_the_signature_of_a_deactivated_person_no_longer_counts(desk, ana):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause)
    ana.is_active = False
    ana.save()

    assert not desk.decide(pause, by="omar").is_final


@pytest.mark.parametrize("keys", [{"acts_on_payload": False}, {"format": "bool"}])
def test_an_edit_cannot_be_countersigned_once_config_no_longer_offers_edits(desk, keys):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause, "edit", payload=LARGE | {"amount": "90.00"})
    desk.configure("plain", **keys)

    with pytest.raises(BadVerdict, match="no longer on offer"):
        desk.decide(*desk.pending(), by="omar")
    assert desk.settle(fresh(pause), "reject", by="omar").status == "delivered"
    assert desk.notes("effect") == []


def test_the_guard_follows_the_config_of_the_last_signature(desk):
    pause = desk.pause(payload=LARGE)
    desk.decide(pause)
    desk.configure("plain", acts_on_payload=False)
    desk.cue("acts-on-payload", None)
    desk.cue("draft-ask", LARGE | {"amount": "98000.00"})

    assert (desk.settle(*desk.pending(), by="omar").status, desk.notes("effect")) == ("pending", [])
