"""LangGraph writes a step's rows from several threads, so a scan can come between any two of them."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import psycopg
import pytest
from langgraph.types import Command

from reviews.models import Pause
from reviews.workflow.delivering import plans
from reviews.workflow.watching import watch
from tests.support.desk import ITEMS
from tests.support.processes import wait_until
from tests.workflow.graphs import config_of

# None has a static breakpoint, for which the watcher would follow more rows.
CONFIG = config_of("looping", "inner_loop", "entry_asks", "fan_twice", "nested_tasks")


@pytest.fixture
def desk(make_desk):
    return make_desk(CONFIG)


@contextmanager
def newest_checkpoint_unwritten(desk):
    newest = "checkpoint_id = (SELECT max(checkpoint_id) FROM checkpoints WHERE checkpoint_ns = '')"
    with psycopg.connect(desk.url, autocommit=True) as database:
        database.execute(f"CREATE TEMPORARY TABLE late AS SELECT * FROM checkpoints WHERE {newest}")
        database.execute(f"DELETE FROM checkpoints WHERE {newest}")
        yield
        database.execute("INSERT INTO checkpoints SELECT * FROM late")


@pytest.mark.parametrize("durability", ["async", "exit"])
@pytest.mark.parametrize("graph", ["looping", "inner_loop", "entry_asks"])
def test_a_question_that_was_stored_before_its_checkpoint_is_listed(desk, graph, durability):
    desk.call(f"{graph}/1", "invoke", {"items": ITEMS}, durability=durability)
    with newest_checkpoint_unwritten(desk):
        assert desk.pending() == []

    assert len(desk.pending()) == 1


def test_such_a_question_does_not_wait_for_a_full_scan(desk, monkeypatch):
    desk.watcher.step()
    monkeypatch.setattr(desk.watcher, "look", lambda: None)
    desk.start("looping", items=ITEMS)
    with newest_checkpoint_unwritten(desk):
        for _ in range(2):
            desk.watcher.feed.looks.hurry()
            desk.watcher.step()

    assert wait_until(lambda: desk.watcher.step() and Pause.objects.count()) == 1


def test_a_pause_that_was_listed_by_its_link_and_gone_before_any_scan_leaves(desk):
    desk.watch()
    watch.refresh([thread_id := desk.start("looping", items=ITEMS)])
    assert Pause.objects.get().status == "pending"
    desk.delete(thread_id)

    assert desk.pending() == []


def test_a_second_question_that_is_answered_elsewhere_leaves_when_its_node_ends(desk):
    def answer(pause):
        desk.call(pause.thread_id, "invoke", Command(resume={pause.key: True}))

    first, sibling = desk.pending(desk.start("fan_twice", items=ITEMS[:2]))
    answer(first)
    (second,) = set(desk.pending()) - {sibling}
    desk.cue("after-q0b", "wait")
    answering = threading.Thread(target=answer, args=[second])
    answering.start()
    try:
        wait_until(lambda: desk.notes("waiting"))
        for _ in range(10):  # By then the sibling has asked again, and the rows are at rest.
            desk.watch()
    finally:
        desk.cue("after-q0b", None)
        answering.join()

    assert desk.pending() == [sibling]


def test_a_question_from_a_task_is_not_answered_while_its_copies_may_be_on_their_way(desk, monkeypatch):
    pause = desk.pause("nested_tasks", items=ITEMS)
    with monkeypatch.context() as patch:
        patch.setattr(plans, "COPIES_LAND", timedelta(hours=1))
        assert "still be storing" in desk.settle(pause).reason
    desk.deliver()

    assert desk.notes("effect") == ITEMS[:1]
