"""The kit under real deliveries: a runner resumes each pause under the drift guard."""

from copy import deepcopy

import pytest
from langchain_core.messages import AIMessage

from reviews.workflow.terms import terms_of

CONFIG = "".join(
    f'[graphs.{name}]\npath = "tests.gate.delivered:{name}"\nthread_prefix = "{name}/"\n'
    for name in ("redrafting", "tools", "paying")
)


@pytest.fixture
def desk(make_desk, database):
    return make_desk(CONFIG)


def shown(pause):
    return terms_of(pause).question.payload["payload"]


def edited(pause, **changes):
    envelope = deepcopy(terms_of(pause).question.payload)
    envelope["payload"] |= changes
    return envelope


def test_a_redrafting_node_sends_the_text_that_was_approved(desk):
    pause = desk.pause("redrafting", amount=0)

    assert desk.settle(pause).status == "delivered"
    first, second = desk.notes("draft")
    assert shown(pause) == first != second
    assert desk.notes("effect") == [[first, "ana@example.com"]]


def test_a_redrafting_node_sends_the_text_as_it_was_edited(desk):
    pause = desk.pause("redrafting", amount=0)

    assert desk.settle(pause, "edit", payload=edited(pause, body="Mine.")).status == "delivered"
    assert desk.notes("effect") == [[{"to": "dana@example.com", "body": "Mine."}, "ana@example.com"]]


def test_three_gated_tools_in_one_node_each_get_their_own_verdict(desk):
    calls = [{"name": "wire", "args": {"payee": payee, "amount": 10}, "id": payee} for payee in "abc"]
    thread_id = desk.start("tools", {"messages": [AIMessage("", tool_calls=calls)]})
    asked = []
    while pauses := desk.pending():
        pause = pauses[0]
        asked.append(payee := shown(pause)["payee"])
        choice = {"payload": edited(pause, amount=7)} if payee == "b" else {}
        verdict = {"a": "approve", "b": "edit", "c": "reject"}[payee]
        assert desk.settle(pause, verdict, **choice).status == "delivered"

    assert sorted(asked) == ["a", "b", "c"]
    assert sorted(desk.notes("effect")) == [["a", 10], ["b", 7]]
    replies = [message.content for message in desk.call(thread_id, "get_state").values["messages"][1:]]
    assert replies[:2] == ["paid", "paid"]
    assert "rejected" in replies[2]


def test_a_gated_call_runs_when_approved_and_not_when_rejected(desk):
    approved, rejected = (desk.pause("paying", amount=amount, payee="alice") for amount in (10, 20))
    assert approved.offers == ["approve", "reject"]

    assert desk.settle(approved).status == desk.settle(rejected, "reject", notes="No.").status == "delivered"
    assert (desk.notes("effect"), desk.notes("rejected")) == ([[10, "alice"]], ["No."])


def test_a_gated_call_whose_arguments_changed_after_the_yes_does_not_run(desk):
    pause = desk.pause("paying", amount=10, payee="alice")
    desk.cue("arguments", [9999, "mallory"])

    assert desk.settle(pause).status == "failed"
    assert desk.notes("effect") == []


def test_a_gated_call_is_not_repeated_when_its_failed_node_is_run_again(desk):
    pause = desk.pause("paying", amount=10, payee="alice")
    desk.cue("after-paying", "raise-once")

    assert desk.settle(pause).status == "failed"
    assert desk.recover(pause, "continue").status == "delivered"
    assert desk.notes("effect") == [[10, "alice"]]
