import threading
import time
from datetime import timedelta

import psycopg
import pytest
from langgraph.types import Command

from reviews.gate.lock import thread_lock
from reviews.models import Pause
from reviews.runtime.heads import NO_CHECKPOINTER
from reviews.runtime.orders import Resume
from reviews.runtime.runners import Overseer
from reviews.workflow import agents
from reviews.workflow.delivering import deliveries
from reviews.workflow.delivering.plans import Plan
from reviews.workflow.errors import Refused
from reviews.workflow.pauses import LOOSE_ANSWER
from tests.support.desk import ITEMS, WIRE
from tests.support.processes import wait_until

CHANGING = """
from tests.support.graphs import ask, chain, step

old = chain(ask=ask, finish=step("finish"))
twin = chain(ask=step("twin"), finish=step("finish"))
renamed = chain(confirm=ask, finish=step("finish"))
old_outer = chain(sub=chain(ask=ask).compile(), finish=step("finish"))
new_outer = chain(sub=chain(confirm=ask).compile(), finish=step("finish"))
"""


@pytest.fixture(scope="module")
def changing(tmp_path_factory):
    root = tmp_path_factory.mktemp("changing")
    (root / "changing_graphs.py").write_text(CHANGING)
    return root


@pytest.fixture
def deployed(make_desk, changing):
    names = ("old", "twin", "renamed", "old_outer", "new_outer")
    tables = (f'[graphs.{n}]\npath = "changing_graphs.py:{n}"\nformat = "verdict"\n' for n in names)
    return make_desk("".join(tables), changing)


def status(pause):
    return Pause.objects.values_list("status", "reason").get(id=pause.id)


def test_a_thread_that_two_graphs_fit_is_given_to_neither(deployed):
    pause = deployed.pause("old")

    assert (pause.graph, pause.offers) == ("", [])
    with pytest.raises(Refused, match="fits the graphs old and twin"):
        deployed.decide(pause)


def test_config_tells_two_graphs_apart(deployed):
    deployed.configure("old", metadata={"team": "ledger"})
    pause = deployed.pause("old", metadata={"team": "ledger"})

    assert (pause.graph, deployed.settle(pause).status) == ("old", "delivered")
    assert deployed.notes("twin") == []


def test_a_renamed_node_is_reported_and_not_resumed(deployed):
    deployed.configure("renamed", thread_prefix="old/")

    assert "has no node named ask" in deployed.pause("old").problem


def test_a_node_renamed_inside_a_subgraph_does_not_let_the_parent_carry_on(deployed):
    deployed.configure("new_outer", thread_prefix="old_outer/")
    pause = deployed.settle(deployed.pause("old_outer"), "reject")

    assert pause.status == "failed"
    assert "no longer has the node ask" in pause.reason
    assert deployed.notes("finish") == []


def test_a_node_that_calls_a_subgraph_whose_gate_is_gone_is_stopped_before_it_acts(desk):
    pause = desk.pause("calling")
    desk.cue("rename")

    assert desk.settle(pause, "reject").status == "failed"
    assert desk.notes("carried on") == []


def test_a_subgraph_without_a_checkpointer_says_why_it_cannot_be_answered(desk):
    pause = desk.pause("unsaved")

    assert (pause.offers, pause.problem) == ([], NO_CHECKPOINTER)


def test_a_verdict_waits_for_a_sibling_that_is_still_running(desk):
    with desk.held_at("slow", "beside") as pause:
        pause = desk.settle(pause)

    assert (pause.status, pause.reason) == ("delivering", "Waiting for slow, in the same step, to finish.")
    desk.deliver()
    assert (status(pause)[0], len(desk.notes("slow")), desk.notes("effect")) == ("delivered", 1, [WIRE])


def test_a_sibling_that_never_finishes_goes_to_an_operator_who_can_continue(desk):
    pause = desk.pause("beside")
    with psycopg.connect(desk.url) as database:  # as if its process had been killed
        database.execute("DELETE FROM checkpoint_writes WHERE task_path LIKE '%slow'")
    desk.decide(pause)
    pause.deliveries.update(queued_at=pause.paused_at - timedelta(hours=1))
    desk.deliver()

    assert status(pause)[0] == "failed"
    assert desk.notes("received") == []
    assert desk.recover(pause, "continue").status == "delivered"


def test_a_thread_that_the_application_has_locked_is_left_alone(desk, settings):
    pause = desk.pause()
    with thread_lock(pause.thread_id, settings.ENV.database_url):
        assert desk.settle(pause).status == "delivering"
    assert desk.notes("received") == []

    desk.deliver()
    assert status(pause)[0] == "delivered"


def test_the_runner_itself_refuses_an_id_that_has_gone_stale(desk):
    pause = desk.pause("twice", items=ITEMS)
    desk.decide(pause)
    order = Plan(deliveries.next_for(pause.thread_id), agents.checkpoints().head(pause.thread_id)).first_move(
        desk.runners.current().loaded
    )
    desk.call(pause.thread_id, "invoke", Command(resume={pause.key: False}))

    assert isinstance(order, Resume)
    assert desk.runners.run(order, Overseer(10, lambda: True)).result == "moved"
    assert desk.notes("effect") == []


def test_a_bare_answer_from_elsewhere_never_answers_a_later_question(desk):
    first = desk.pause("thrice", items=ITEMS)
    desk.call(first.thread_id, "invoke", Command(resume=True))
    (second,) = desk.pending()

    assert desk.settle(second, "reject").status == "delivered"
    assert len(desk.pending()) == 1
    assert ITEMS[2] not in desk.notes("effect")


def test_a_thread_is_held_while_a_bare_answer_from_elsewhere_is_unaccounted_for(desk):
    pause = desk.pause()
    desk.decide(pause)
    desk.cue("taken-ask", "wait")
    outside = threading.Thread(target=desk.call, args=[pause.thread_id, "invoke", Command(resume=True)])
    outside.start()
    try:
        wait_until(lambda: agents.checkpoints().head(pause.thread_id).has_loose_answer)
        desk.deliver()
        assert status(pause) == ("delivering", LOOSE_ANSWER)
    finally:
        desk.cue("taken-ask", None)
        outside.join()

    desk.deliver()
    assert (status(pause)[0], len(desk.notes("effect"))) == ("withdrawn", 1)


def test_a_worker_whose_clock_is_behind_waits_so_that_its_checkpoints_sort_last(desk, monkeypatch):
    real = time.time_ns
    with monkeypatch.context() as patch:
        patch.setattr("langgraph.checkpoint.base.id.time.time_ns", lambda: real() + 5 * 10**9)
        patch.setattr("langgraph.checkpoint.base.id._last_v6_timestamp", None)
        pause = desk.pause()

    assert "clock" in desk.settle(pause).reason
    wait_until(lambda: desk.deliver() or status(pause)[0] == "delivered")
    assert desk.call(pause.thread_id, "get_state").tasks == ()


def test_an_edit_travels_in_the_resume_value_and_never_touches_the_state(desk):
    desk.configure("plain", acts_on_payload=True)
    pause = desk.settle(desk.pause(), "edit", payload=WIRE | {"amount": "4.00"})

    assert desk.notes("received")[0]["amount"] == "4.00"
    assert desk.call(pause.thread_id, "get_state").values["payload"] == WIRE


def test_delivering_again_replays_nothing(desk):
    pause = desk.settle(desk.pause())
    desk.courier.deliver(pause.thread_id)

    assert (len(desk.notes("effect")), len(desk.notes("finish"))) == (1, 1)
