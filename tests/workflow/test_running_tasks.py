"""A functional-API task that has begun, and not ended, when the verdict comes."""

import threading

import psycopg
import pytest

from reviews.models import Pause
from reviews.workflow import agents
from tests.support.desk import ITEMS
from tests.support.processes import wait_until
from tests.workflow.graphs import CONFIG


@pytest.fixture
def desk(make_desk):
    return make_desk(CONFIG)


@pytest.mark.parametrize("graph", ["entry_beside_task", "task_beside_task", "gathered_beside_task"])
def test_a_task_that_the_application_is_running_is_not_started_again(desk, graph):
    with desk.held_at("slow", graph, items=ITEMS) as pause:
        wait_until(lambda: is_resting(pause))
        desk.decide(pause)
        delivering = threading.Thread(target=desk.deliver_in_thread, args=[pause.thread_id])
        delivering.start()
        wait_until(lambda: desk.notes("effect"))
    delivering.join()

    assert (Pause.objects.get().status, desk.notes("effect")) == ("delivered", ITEMS[:1])
    assert (len(desk.notes("slow")), desk.notes("finish")) == (1, ["slow's result"])


def test_a_task_that_was_cut_off_runs_again_only_on_an_operators_word(desk):
    pause = desk.pause("task_beside_task", items=ITEMS)
    with psycopg.connect(desk.url) as database:  # as if its process had been killed
        database.execute("DELETE FROM checkpoint_writes WHERE channel = '__return__'")
    desk.configure("task_beside_task", timeout="2s")

    assert desk.settle(pause).status in ("in_doubt", "failed")  # by whether the handover came in time
    assert (len(desk.notes("slow")), desk.notes("finish")) == (1, [])
    desk.configure("task_beside_task", timeout="15m")
    assert (desk.recover(pause, "continue").status, len(desk.notes("slow"))) == ("delivered", 2)


def is_resting(pause):
    """A task's question is stored a moment before its entrypoint's copy."""
    head = agents.checkpoints().head(pause.thread_id)
    return any(not head.root.tasks[task].is_call for task in head.resting)
