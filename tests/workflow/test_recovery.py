import threading
from datetime import timedelta

import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver

from reviews.gate.lock import thread_lock
from reviews.models import Event, Pause
from reviews.workflow.delivering.deliver import HANDOVER, HELD
from reviews.workflow.delivering.outcomes import Again, settle
from reviews.workflow.errors import BadVerdict, Conflict, Forbidden
from reviews.workflow.operating import recover
from tests.support.desk import ITEMS, WIRE
from tests.support.processes import wait_until


def remedies(pause):
    return {remedy.task.value: remedy.consequence for remedy in recover.trouble(pause).remedies}


def failed(desk, graph="plain", where="after-ask", how="raise-once", **state):
    pause = desk.pause(graph, **state)
    desk.cue(where, how)
    return desk.settle(pause)


def test_a_crash_before_the_handover_is_retried_by_itself(desk):
    pause = failed(desk, where="before-ask", how="crash-once")

    assert (pause.status, desk.notes("effect")) == ("delivered", [WIRE])
    assert Event.objects.get(kind="retried").facts["handed_over"] is False


def test_a_crash_after_the_handover_is_in_doubt_and_nothing_is_repeated(desk):
    pause = failed(desk, how="crash-once")
    desk.deliver()

    assert (pause.status, recover.trouble(pause).steps) == ("in_doubt", ("ask",))
    assert (desk.pending(), desk.notes("effect")) == ([], [WIRE])
    assert "it will happen twice" in remedies(pause)["continue"]
    assert desk.recover(pause, "continue").status == "delivered"
    assert desk.notes("effect") == [WIRE, WIRE]
    assert Event.objects.get(kind="continue_ordered").actor == "otto@example.com"


def test_continuing_repeats_only_the_step_that_was_in_flight(desk):
    pause = failed(desk, "nested", "tidy", "crash-once")

    assert (pause.status, list(remedies(pause))) == ("in_doubt", ["continue", "end"])
    assert desk.recover(pause, "continue").status == "delivered"
    assert [len(desk.notes(name)) for name in ("prepare", "effect", "tidy", "finish")] == [1, 1, 1, 1]


def test_an_idempotent_graph_carries_on_by_itself_and_stops_at_its_next_breakpoint(desk):
    desk.configure("before", idempotent=True)
    pause = desk.pause("before", amount=40, payee="Sample Supplies")
    desk.cue("after-pay", "crash-once")

    assert desk.settle(pause).status == "delivered"
    assert (len(desk.notes("effect")), desk.notes("ship")) == (2, [])
    assert [pause.nodes for pause in desk.pending()] == [["ship"]]


def test_a_run_that_reached_its_next_pause_before_the_worker_died_is_delivered(desk, monkeypatch):
    pause = desk.pause("nested_twice", items=ITEMS)
    with monkeypatch.context() as patch:
        patch.setattr("reviews.workflow.delivering.deliver.settle", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            desk.settle(pause)
    monkeypatch.setattr("reviews.workflow.delivering.deliver.RESTART_GRACE", timedelta(0))
    desk.deliver()

    assert Pause.objects.get(id=pause.id).status == "delivered"
    assert (len(desk.pending()), desk.notes("effect")) == (1, ITEMS[:1])


@pytest.mark.parametrize("graph", ["plain", "asynchronous"])
@pytest.mark.parametrize(("how", "name"), [("raise-once", "ConnectionError"), ("exit", "SystemExit")])
def test_a_node_that_raises_or_exits_is_a_failure_with_its_error(desk, graph, how, name):
    runner = desk.runners.current()
    pause = failed(desk, graph, how=how)
    desk.cue("after-ask", None)

    assert (pause.status, name in pause.reason, name in recover.trouble(pause).error) == (
        "failed",
        True,
        True,
    )
    assert desk.settle(desk.pause(graph)).status == "delivered"
    assert desk.runners.current() is runner


@pytest.mark.parametrize("graph", ["plain", "nested", "asynchronous"])
def test_asking_again_lets_a_reject_replace_the_approval_that_stuck(desk, graph):
    again = desk.recover(failed(desk, graph, "taken-ask"), "ask_again")

    assert (again.status, again.revision, desk.pending()) == ("pending", 2, [again])
    assert desk.settle(again, "reject").status == "delivered"
    assert [answer["verdict"] for answer in desk.notes("received")] == ["approve", "reject"]
    assert (desk.notes("effect"), len(desk.notes("prepare"))) == ([], graph == "nested")


def test_continuing_after_an_error_does_not_give_the_verdict_to_the_next_question(desk):
    pause = failed(desk, "twice", "taken-first", items=ITEMS)

    assert desk.recover(pause, "continue").status == "delivered"
    assert (desk.notes("effect"), len(desk.pending())) == (ITEMS[:1], 1)


def test_continuing_after_an_error_in_a_later_node_does_not_repeat_the_action(desk):
    pause = failed(desk, where="finish")

    assert (pause.status, desk.recover(pause, "continue").status) == ("failed", "delivered")
    assert (len(desk.notes("effect")), len(desk.notes("finish"))) == (1, 1)


def test_nothing_is_delivered_to_a_thread_while_one_of_its_pauses_has_failed(desk):
    first, second, _ = desk.pending(desk.start("fanout", items=ITEMS))
    desk.cue("after-item0", "raise-once")
    desk.settle(first)
    held = desk.settle(second)

    assert (held.status, held.reason, desk.notes("effect")) == ("delivering", HELD, ITEMS[:1])
    desk.recover(first, "ask_again")
    assert (Pause.objects.get(id=second.id).status, desk.notes("effect")) == ("delivered", ITEMS[:2])


def test_ending_a_thread_runs_no_node_and_ends_its_other_pauses(desk):
    done, broken, _ = desk.pending(desk.start("fanout", items=ITEMS))
    desk.settle(done)
    desk.cue("taken-item1", "raise-once")
    broken = desk.settle(broken)

    assert "1 other open pause" in remedies(broken)["end"]
    assert "already approved" in remedies(broken)["end"]
    desk.recover(broken, "end")
    assert sorted(Pause.objects.values_list("status", flat=True)) == ["delivered", "ended", "ended"]
    assert (desk.call(done.thread_id, "get_state").tasks, desk.notes("finish")) == ((), [])
    assert set(Event.objects.filter(kind="ended").values_list("actor", flat=True)) == {"otto@example.com"}
    assert desk.pending() == []


def test_a_failed_pause_is_withdrawn_when_its_thread_is_given_new_input(desk):
    pause = failed(desk)
    desk.start(thread_id=pause.thread_id)

    assert desk.settle(desk.pending()[0]).status == "delivered"
    assert Pause.objects.get(id=pause.id).status == "withdrawn"


def test_a_pause_in_doubt_waits_for_an_operator_even_when_its_thread_has_moved_on(desk):
    pause = failed(desk, how="crash-once")
    desk.start(thread_id=pause.thread_id)
    (new,) = desk.pending()

    assert list(remedies(pause)) == ["continue"]
    assert desk.recover(pause, "continue").status == "withdrawn"
    assert (desk.pending(), desk.notes("effect")) == ([new], [WIRE])


def test_an_order_needs_an_operator_and_the_state_that_was_shown(desk, ana, otto):
    pause = failed(desk, how="raise")
    token = recover.trouble(pause).token
    with pytest.raises(Forbidden):
        recover.recover(ana, pause.id, "continue", token)
    assert desk.recover(pause, "continue").status == "failed"

    with pytest.raises(Conflict, match="changed since"):
        recover.recover(otto, pause.id, "continue", token)


def test_an_answer_that_fails_the_schema_is_refused_before_it_is_recorded(desk):
    pause = desk.pause("typed")
    with pytest.raises(BadVerdict):
        desk.decide(pause, "answer", answer={"count": "many"})

    assert desk.settle(pause, "answer", answer={"count": 3}).status == "delivered"
    assert desk.notes("received") == [3]


@pytest.mark.parametrize("value", [2**64, "a\0b", float("nan")])
def test_a_value_that_would_fail_the_save_after_the_effect_is_refused(desk, value):
    desk.configure("plain", acts_on_payload=True)
    pause = desk.pause(payload={"action": "pay", "amount": type(value)(1)})

    with pytest.raises(BadVerdict):
        desk.decide(pause, "edit", payload={"action": "pay", "amount": value})


@pytest.mark.parametrize("graph", ["plain", "asynchronous"])
def test_a_run_that_hangs_holds_up_no_other_thread_and_is_stopped_at_its_timeout(desk, graph):
    desk.configure(graph, timeout="3s")
    hanging, other = desk.pause(graph), desk.pause("nested_async")
    desk.cue(f"after-ask:{hanging.thread_id}", "wait")  # in the async graph, this blocks the event loop
    runner = desk.runners.current()
    desk.decide(hanging)
    background = threading.Thread(target=desk.deliver_in_thread, args=[hanging.thread_id])
    background.start()
    wait_until(lambda: desk.notes("waiting"))

    assert desk.settle(other).status == "delivered"
    background.join()
    hanging.refresh_from_db()
    assert (hanging.status, "timeout" in hanging.reason, runner.dead) == ("in_doubt", True, True)


def test_a_worker_that_lost_its_lock_cannot_hand_over_or_retry_what_another_has_handed_over(desk, settings):
    pause = desk.pause()
    desk.decide(pause)
    delivery, locks = pause.deliveries.get(), desk.courier.locks
    with locks.hold(pause.thread_id):
        locks.close()
        with thread_lock(pause.thread_id, settings.ENV.database_url):
            assert not locks.commit(pause.thread_id, HANDOVER, [pause.paused_at, delivery.id])
            assert not locks.is_held(pause.thread_id)

    pause.deliveries.update(handed_over_at=pause.paused_at)
    settle(delivery, Again(delivery.task, "It saw no handover."), None, {})
    assert pause.deliveries.get().finished_at is None


def test_a_run_that_died_between_two_steps_is_carried_on_and_repeats_nothing(desk, monkeypatch):
    pause = desk.pause()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr("reviews.workflow.delivering.deliver.settle", lambda *_: 1 / 0)
        desk.settle(pause)
    with psycopg.connect(desk.url) as database:  # as if it had died before the step's checkpoint
        database.execute("DELETE FROM checkpoints WHERE checkpoint_id > %s", [pause.checkpoint_id])
    monkeypatch.setattr("reviews.workflow.delivering.deliver.RESTART_GRACE", timedelta(0))
    desk.deliver()

    assert Pause.objects.get().status == "delivered"
    assert (desk.call(pause.thread_id, "get_state").tasks, desk.notes("effect")) == ((), [WIRE])


def test_a_pruned_thread_is_continued_without_its_answered_question(desk):
    pause = failed(desk, "nested", "tidy")
    with PostgresSaver.from_conn_string(desk.url) as saver:
        saver.prune([pause.thread_id], strategy="keep_latest")

    assert (desk.pending(), list(remedies(pause))) == ([], ["continue", "end"])
    assert desk.recover(pause, "continue").status == "delivered"
    assert [len(desk.notes(name)) for name in ("effect", "tidy", "finish")] == [1, 1, 1]
