"""Questions that repeat, stand side by side, are empty, or meet a static breakpoint."""

import uuid

import pytest

from tests.support.desk import ITEMS
from tests.workflow.graphs import CONFIG

FIRST, SECOND = TWO = ITEMS[:2]


@pytest.fixture
def desk(make_desk):
    return make_desk(CONFIG)


def test_the_same_payload_on_the_next_lap_is_a_new_pause(desk):
    first = desk.settle(desk.pause("looping", items=[FIRST, FIRST]))
    (second,) = desk.pending()

    assert (second.id != first.id, second.digest != first.digest, desk.notes("effect")) == (
        True,
        True,
        [FIRST],
    )


def test_a_validation_loop_keeps_its_answers_when_their_replay_raises(desk):
    desk.configure("validating", format="text")
    desk.start("validating")
    for answer in ("some", "many"):
        desk.settle(*desk.pending(), "answer", answer=answer)
    desk.cue("after-some", "raise-once")
    pause = desk.settle(*desk.pending(), "answer", answer="3")

    assert (pause.status, desk.recover(pause, "continue").status) == ("failed", "delivered")
    assert (desk.notes("received"), desk.pending()) == (["3"], [])


def test_a_verdict_runs_no_other_waiting_node(desk):
    first, second = desk.pending(desk.start("fan_twice", items=TWO))
    desk.settle(first)
    desk.settle(second)

    assert desk.notes("effect") == [{**FIRST, "part": "a"}, {**SECOND, "part": "a"}]
    assert [desk.settle(pause, "reject").status for pause in desk.pending()] == ["delivered", "delivered"]
    assert len(desk.notes("finish")) == 1


def test_a_sibling_that_would_raise_does_not_cut_off_the_approved_node(desk):
    first, second = desk.pending(desk.start("racing", items=TWO))
    desk.cue("before-q1", "raise")
    desk.cue("sleep", 0.1)

    assert (desk.settle(first).status, len(desk.notes("finished slowly"))) == ("delivered", 1)
    assert desk.pending() == [second]


def test_empty_payloads_and_answers_are_delivered(desk):
    for empty in (None, False, 0, "", [], {}):
        desk.configure("echoing", format={"approve": "yes", "reject": False if empty is None else empty})
        pause = desk.settle(desk.pause("echoing", payload=empty), "reject")

        assert pause.status == "delivered"
        assert repr(desk.notes("received", pause.thread_id)) == repr([False if empty is None else empty])


def test_a_payload_a_thousand_levels_deep_is_listed_and_can_be_rejected(desk):
    pause = desk.pause("bottomless", items=TWO)
    assert ("limit of 64 levels" in pause.problem, pause.offers) == (True, ["reject"])

    pause = desk.settle(pause, "reject")
    assert (pause.status, pause.reason, desk.notes("received")) == ("delivered", "", [False])


@pytest.mark.parametrize("thread_id", [42, uuid.UUID(int=7)])
def test_a_thread_id_need_not_be_text(desk, thread_id):
    desk.configure("routing", thread_prefix=str(thread_id))
    desk.start("routing", thread_id=thread_id, items=TWO)

    assert desk.settle(*desk.pending(str(thread_id))).status == "delivered"
    assert desk.notes("effect") == [FIRST]


def test_a_breakpoint_between_two_questions_answers_neither(desk):
    desk.settle(desk.pause("gated_asker", items=TWO))
    (gate,) = desk.pending()
    assert (gate.is_breakpoint, desk.settle(gate).status) == (True, "delivered")

    assert desk.settle(*desk.pending(), "reject").status == "delivered"
    assert (desk.pending(), desk.notes("effect"), len(desk.notes("finish"))) == ([], [FIRST], 1)


def test_a_breakpoint_before_a_deferred_node_is_listed(desk):
    for pause in desk.pending(desk.start("gated_deferred", items=TWO)):
        desk.settle(pause)

    assert (desk.notes("finish"), desk.settle(*desk.pending()).status) == ([], "delivered")
    assert len(desk.notes("finish")) == 1


@pytest.mark.parametrize("graph", ["before", "after"])
def test_a_breakpoint_is_listed_though_no_earlier_step_was_stored(desk, graph):
    desk.call(f"{graph}/1", "invoke", {"amount": 40, "payee": "Sample Supplies"}, durability="exit")

    assert desk.settle(*desk.pending()).status == "delivered"
    assert len(desk.notes("effect")) == 1


@pytest.mark.parametrize(("how", "status"), [("crash-once", "in_doubt"), ("raise-once", "failed")])
def test_a_waiting_branch_of_a_subgraph_does_not_hide_one_that_was_cut_off(desk, how, status):
    first, second = sorted(desk.pending(desk.start("inner_branches", items=TWO)), key=lambda p: p.nodes)
    desk.cue("tidy", how)

    assert desk.settle(first).status == status
    assert (desk.recover(first, "continue").status, len(desk.notes("tidy"))) == ("delivered", 1)
    assert (desk.settle(second).status, desk.notes("effect")) == ("delivered", TWO)
