"""The same promises in every shape of graph that asks two questions."""

from datetime import timedelta
from itertools import cycle

import pytest
from django.utils import timezone
from langgraph.types import Command

from reviews.models import Pause
from tests.support.desk import ITEMS
from tests.workflow.graphs import CONFIG, TWO_QUESTIONS

FIRST, SECOND = TWO = ITEMS[:2]
# An operator's orders are tried on those that differ in how their answers are stored.
RECOVERED = (
    "inner_parallel",
    "supervisor",
    "calls_then_asks",
    "entry_asks",
    "task_asks_twice",
    "async_tasks",
)
shapes = pytest.mark.parametrize("graph", RECOVERED)


@pytest.fixture
def desk(make_desk):
    return make_desk(CONFIG)


def start(desk, graph, **options):
    thread = f"{graph}/{next(desk.numbers)}"
    desk.call(thread, "invoke", {"items": TWO}, **options)
    return thread


def next_pause(desk, thread):
    pause = min(desk.pending(thread), key=lambda pause: pause.preview)
    assert pause.problem == ""
    return pause


def statuses(desk, thread):
    desk.watch()
    return sorted(Pause.objects.filter(thread_id=thread).values_list("status", flat=True))


@pytest.mark.parametrize(
    ("graph", "durability"),
    [*zip(TWO_QUESTIONS, cycle(["async", "exit"]))],
)
def test_each_question_gets_its_own_verdict(desk, graph, durability):
    thread = start(desk, graph, durability=durability)
    assert desk.settle(next_pause(desk, thread), "reject").status == "delivered"
    assert desk.settle(next_pause(desk, thread)).status == "delivered"

    assert statuses(desk, thread) == ["delivered", "delivered"]
    assert (desk.notes("effect"), len(desk.notes("finish"))) == ([SECOND], 1)


@shapes
def test_a_run_that_raises_at_every_turn_is_continued_to_its_end(desk, graph):
    thread = start(desk, graph)
    for question, verdict in (("q0", "reject"), ("q1", "approve")):
        pause = next_pause(desk, thread)
        desk.cue(f"before-{question}", "raise-once")
        assert "never took the verdict" in desk.settle(pause, verdict).reason
        desk.cue(f"taken-{question}", "raise-once")
        assert "may have run" in desk.recover(pause, "continue").reason
        desk.cue("finish", "raise-once")
        pause = desk.recover(pause, "continue")

    assert pause.status == "failed"
    assert desk.recover(pause, "continue").status == "delivered"
    assert statuses(desk, thread) == ["delivered", "delivered"]
    assert (desk.notes("effect"), len(desk.notes("finish"))) == ([SECOND], 1)


@shapes
def test_asking_again_replaces_an_approval_and_ending_runs_nothing(desk, graph):
    thread = start(desk, graph)
    desk.cue("taken-q0", "raise-once")
    pause = desk.recover(desk.settle(next_pause(desk, thread)), "ask_again")
    assert desk.settle(pause, "reject").status == "delivered"
    desk.cue("taken-q1", "raise-once")

    assert desk.recover(desk.settle(next_pause(desk, thread)), "end").status == "ended"
    assert statuses(desk, thread) == ["delivered", "ended"]
    assert (desk.notes("effect"), desk.notes("finish"), desk.call(thread, "get_state").tasks) == ([], [], ())


@pytest.mark.parametrize("graph", ["asks_then_calls", "entry_asks"])
def test_an_outer_approval_is_not_replayed_onto_another_draft(desk, graph):
    thread = start(desk, graph)
    desk.settle(next_pause(desk, thread))
    desk.cue("draft-q0", ITEMS[2])
    pause = desk.settle(next_pause(desk, thread))
    assert (pause.status, desk.notes("effect")) == ("failed", [FIRST])
    assert "earlier question" in pause.reason

    desk.recover(pause, "ask_again")
    assert desk.settle(next_pause(desk, thread), "reject").status == "delivered"
    assert desk.settle(next_pause(desk, thread)).status == "delivered"
    assert (desk.notes("effect"), len(desk.notes("finish"))) == ([FIRST, SECOND], 1)


@pytest.mark.parametrize("graph", ["inner_loop", "entry_asks"])
def test_a_later_question_in_the_same_step_is_as_old_as_itself(desk, graph):
    first = next_pause(desk, thread := start(desk, graph))
    answered = timezone.now()
    desk.settle(first)

    assert answered < next_pause(desk, thread).paused_at < answered + timedelta(minutes=1)


def test_a_question_in_a_subgraph_that_nobody_watched_is_as_old_as_itself(desk):
    thread = start(desk, "inner_loop")
    (asked,) = desk.call(thread, "get_state").interrupts
    answered = timezone.now()
    desk.call(thread, "invoke", Command(resume={asked.id: True}))

    assert next_pause(desk, thread).paused_at > answered


def test_a_node_whose_second_subgraph_has_lost_its_gate_is_stopped_before_it_acts(desk):
    desk.settle(next_pause(desk, thread := start(desk, "two_calls")))
    desk.cue("rename")

    assert desk.settle(next_pause(desk, thread), "reject").status == "failed"
    assert desk.notes("carried on") == []
