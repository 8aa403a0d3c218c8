"""Static breakpoints inside subgraphs, and before nodes that are reached by Send."""

import threading

import pytest

from reviews.models import Graph, Pause
from reviews.workflow.terms import terms_of
from tests.support.desk import ITEMS
from tests.support.processes import wait_until
from tests.workflow.graphs import CONFIG

FIRST, SECOND = TWO = ITEMS[:2]
SHAPES = ("inner_before", "inner_after", "inner_lasting", "inner_deep", "inner_async", "entry_gated")


@pytest.fixture
def desk(make_desk):
    return make_desk(CONFIG)


def shown(pause):
    return terms_of(pause).question.payload


@pytest.mark.parametrize("graph", SHAPES)
def test_a_subgraphs_breakpoint_is_listed_with_its_state_and_approved_or_rejected(desk, graph):
    approved = desk.pause(graph, items=TWO)
    desk.call(f"{graph}/other", "invoke", {"items": TWO}, durability="exit")
    (rejected,) = desk.pending(f"{graph}/other")
    assert (shown(approved)["item"], approved.node, approved.offers) == (FIRST, "act", ["approve", "reject"])

    assert desk.settle(rejected, "reject").status == "delivered"
    assert (desk.notes("effect"), desk.call(rejected.thread_id, "get_state").tasks) == ([], ())
    assert desk.settle(approved).status == "delivered"
    assert (desk.notes("effect"), len(desk.notes("finish")), desk.pending()) == ([FIRST], 1, [])


def test_a_breakpoint_after_a_subgraphs_last_node_holds_the_parent(desk):
    pause = desk.pause("inner_last", items=TWO)
    assert (pause.nodes, desk.notes("finish")) == (["sub"], [])
    desk.cue("finish", "raise-once")

    assert desk.settle(pause).status == "failed"
    assert desk.recover(pause, "continue").status == "delivered"
    assert (desk.notes("effect"), len(desk.notes("finish")), desk.pending()) == ([FIRST], 1, [])


def test_a_subgraphs_breakpoint_is_counted_where_it_is_not_reviewed(desk):
    desk.configure("inner_before", breakpoints=False)
    desk.start("inner_before", items=TWO)

    assert (desk.pending(), Graph.objects.get(name="inner_before").unreviewed_breakpoints) == ([], 1)


def test_each_run_of_a_subgraph_is_a_pause_of_its_own(desk):
    desk.settle(desk.pause("inner_twice", items=TWO))
    (second,) = desk.pending()

    assert (shown(second)["item"], desk.settle(second, "reject").status) == (SECOND, "delivered")
    assert (desk.notes("effect"), desk.notes("finish")) == ([FIRST], [])


def test_passing_the_breakpoint_before_a_subgraph_does_not_pass_the_one_inside(desk):
    outer = desk.settle(desk.pause("gated_both", items=TWO))

    assert (outer.nodes, outer.status, desk.notes("effect")) == (["sub"], "delivered", [])
    assert [pause.nodes for pause in desk.pending()] == [["sub", "act"]]


@pytest.mark.parametrize("graph", ["gate_beside", "inner_gate_beside", "asks_then_gated"])
def test_the_answer_to_a_question_does_not_pass_a_breakpoint(desk, graph):
    question = desk.settle(desk.pause(graph, items=TWO), "reject")
    assert (question.node, question.status, desk.notes("effect")) == ("two", "delivered", [])

    assert desk.settle(*desk.pending()).status == "delivered"
    assert (len(desk.notes("effect")), len(desk.notes("finish")), desk.pending()) == (1, 1, [])


def test_a_breakpoint_is_listed_once_the_node_beside_it_has_finished(desk):
    desk.cue("slow", "wait")
    running = threading.Thread(target=desk.start, args=["gate_beside_slow"], kwargs={"items": TWO})
    running.start()
    try:
        wait_until(lambda: desk.notes("waiting"))
        assert desk.pending() == []
    finally:
        desk.cue("slow", None)
        running.join()

    assert (desk.settle(*desk.pending()).status, len(desk.notes("slow"))) == ("delivered", 1)


@pytest.mark.parametrize("graph", ["inner_before", "sent_to_gated"])
@pytest.mark.parametrize(("how", "status"), [("crash-once", "in_doubt"), ("raise-once", "failed")])
def test_a_gated_node_that_was_cut_off_goes_to_an_operator_and_not_to_the_inbox(desk, graph, how, status):
    pause = desk.pause(graph, items=TWO)
    desk.cue("act1", how)

    assert (desk.settle(pause).status, desk.pending()) == (status, [])
    assert desk.recover(pause, "continue").status == "delivered"
    assert (desk.notes("effect").count(FIRST), len(desk.notes("finish")), Pause.objects.count()) == (2, 1, 1)


def test_a_breakpoint_that_an_operator_asks_again_is_the_same_pause(desk):
    pause = desk.pause("inner_before", items=TWO)
    desk.cue("act1", "crash-once")
    again = desk.recover(desk.settle(pause), "ask_again")

    assert (again.nodes, desk.pending()) == (["sub", "act"], [pause])
    assert (desk.settle(again).status, len(desk.notes("finish"))) == ("delivered", 1)


def test_a_breakpoint_reached_by_send_shows_what_is_sent(desk):
    one, two = desk.pause("sent_gated", items=[FIRST]), desk.pause("sent_gated", items=TWO)

    assert (shown(one), one.offers) == ({"index": 0, "item": FIRST}, ["approve", "reject"])
    assert shown(two) == {"item 1": {"index": 0, "item": FIRST}, "item 2": {"index": 1, "item": SECOND}}
    assert (desk.settle(one).status, desk.notes("effect")) == ("delivered", [FIRST])


def test_subgraphs_that_one_resume_would_pass_are_reviewed_together(desk):
    pause = desk.pause("sent_to_gated", items=TWO)

    assert {name: state["item"] for name, state in shown(pause).items()} == {"act 1": FIRST, "act 2": SECOND}
    assert (desk.settle(pause).status, len(desk.notes("effect")), desk.pending()) == ("delivered", 2, [])
