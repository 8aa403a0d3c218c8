"""Retries, caches, timeouts and error handlers, around a node that asks."""

import pytest

from reviews.models import Pause
from reviews.workflow.operating import recover
from tests.support.desk import ITEMS
from tests.workflow.graphs import CONFIG

FIRST, SECOND = TWO = ITEMS[:2]


@pytest.fixture
def desk(make_desk):
    return make_desk(CONFIG)


@pytest.mark.parametrize("graph", ["retried", "retried_tasks"])
def test_a_retry_does_not_give_one_verdict_to_two_questions(desk, graph):
    pause = desk.pause(graph, items=TWO)
    desk.cue("taken-q0", "raise-once")

    assert (desk.settle(pause).status, desk.notes("effect")) == ("delivered", [FIRST])
    assert desk.settle(*desk.pending(), "reject").status == "delivered"
    assert (SECOND in desk.notes("effect"), desk.pending()) == (False, [])


@pytest.mark.parametrize("graph", ["forgiving", "forgiving_task"])
def test_an_action_whose_error_was_caught_is_repeated_only_on_an_operators_word(desk, graph):
    first = desk.pause(graph, items=TWO)
    desk.cue("after-q0", "raise-once")
    desk.settle(first)
    desk.settle(*desk.pending(), "reject")

    failed = Pause.objects.get(status="failed")
    assert "twice" in failed.reason + recover.trouble(failed).remedies[0].consequence
    assert desk.notes("effect") == [FIRST]
    desk.recover(failed, "continue")
    assert list(Pause.objects.values_list("status", flat=True)) == ["delivered", "delivered"]


@pytest.mark.parametrize("graph", ["cached", "cached_subgraph"])
def test_a_cached_approval_does_not_stand_in_for_a_reject(desk, graph):
    approved, rejected = desk.pause(graph, items=TWO), desk.pause(graph, items=TWO)
    desk.settle(approved)

    assert desk.settle(rejected, "reject").status == "delivered"
    assert [len(desk.notes("effect", pause.thread_id)) for pause in (approved, rejected)] == [1, 0]


def test_a_sibling_that_came_from_the_cache_is_not_waited_for(desk):
    desk.start("cached_beside", items=TWO)

    assert desk.settle(desk.pause("cached_beside", items=TWO)).status == "delivered"


def test_a_sibling_that_may_be_cached_is_waited_for_while_it_runs(desk):
    with desk.held_at("look_up", "cached_beside", items=ITEMS) as pause:
        assert "Waiting for look_up" in desk.settle(pause).reason
    desk.deliver()

    assert (len(desk.notes("look_up")), desk.notes("effect")) == (1, [FIRST])


def test_a_node_that_times_out_after_the_handover_is_not_run_again(desk):
    pause = desk.pause("timed", items=TWO)
    desk.cue("sleep", 60)
    pause = desk.settle(pause)

    assert (pause.status, desk.pending(), desk.notes("effect")) == ("failed", [], [FIRST])
    assert "may have run" in pause.reason


def test_a_run_that_meets_its_recursion_limit_is_continued_without_its_action(desk):
    pause = desk.settle(desk.pause("limited", items=TWO))

    assert (pause.status, "GraphRecursionError" in pause.reason) == ("failed", True)
    assert desk.recover(pause, "continue").status == "delivered"
    assert (desk.notes("effect"), len(desk.notes("step"))) == ([FIRST], 4)


@pytest.mark.parametrize("graph", ["handled", "handled_subgraph"])
def test_an_error_handler_does_not_take_the_graph_past_a_question_that_was_not_reached(desk, graph):
    pause = desk.pause(graph, items=TWO)
    desk.cue("before-q0", "raise-once")
    pause = desk.settle(pause, "reject")

    assert (pause.status, desk.notes("compensated"), desk.notes("finish")) == ("failed", [], [])
    assert "ConnectionError" in pause.reason
    assert desk.recover(pause, "continue").status == "delivered"
    assert [answer["verdict"] for answer in desk.notes("received")] == ["reject"]


@pytest.mark.parametrize("graph", ["handled", "handled_subgraph"])
def test_an_error_that_was_handled_after_the_handover_is_told(desk, graph):
    pause = desk.pause(graph, items=TWO)
    desk.cue("taken-q0", "raise-once")
    pause = desk.settle(pause)

    assert (pause.status, len(desk.notes("compensated")), desk.pending()) == ("delivered", 1, [])
    assert "raised ConnectionError" in pause.reason


def test_an_error_handler_is_not_run_again_by_a_siblings_verdict(desk):
    first, second = desk.pending(desk.start("handled_beside", items=TWO))
    desk.cue("taken-q0", "raise-once")

    assert [desk.settle(pause).status for pause in (first, second)] == ["delivered", "delivered"]
    assert [len(desk.notes(name)) for name in ("compensated", "finish")] == [1, 1]


def test_a_crash_in_an_error_handler_is_in_doubt(desk):
    pause = desk.pause("handled", items=TWO)
    desk.cue("taken-q0", "raise-once")
    desk.cue("compensate", "crash-once")

    assert (desk.settle(pause).status, len(desk.notes("compensated"))) == ("in_doubt", 1)
    assert (desk.recover(pause, "continue").status, len(desk.notes("finish"))) == ("delivered", 1)


def test_an_error_handler_can_ask(desk):
    desk.cue("try", "raise-once")
    pause = desk.pause("handler_asks", items=TWO)
    desk.cue("taken-q0", "raise-once")

    assert desk.settle(pause).status == "failed"
    assert desk.recover(pause, "continue").status == "delivered"
    assert (desk.notes("effect"), len(desk.notes("finish"))) == ([FIRST], 1)
