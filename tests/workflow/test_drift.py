import pytest

from reviews.models import Event, Pause
from reviews.runtime import guard, selftest
from reviews.runtime.guard import SKIPPED
from reviews.workflow import contents
from reviews.workflow.terms import terms_of
from tests.support.desk import ITEMS, WIRE

LARGER = WIRE | {"amount": "98000.00"}


@pytest.mark.parametrize("graph", ["plain", "asynchronous", "nested", "nested_async", "deep", "calling"])
def test_a_payload_that_changes_on_resume_comes_back_and_its_action_has_not_run(desk, graph):
    shown = desk.pause(graph)
    desk.cue("draft-ask", LARGER)
    back = desk.settle(shown)

    assert (back.status, back.revision, terms_of(back).question.payload) == ("pending", 2, LARGER)
    assert "has not run" in back.reason
    assert desk.notes("received") == []
    assert desk.settle(back).status == "delivered"
    assert desk.notes("effect") == [LARGER]


def test_drift_in_a_functional_task_is_caught(desk):
    first, _ = desk.pending(desk.start("functional", items=ITEMS[:2]))
    desk.cue("draft-item0", LARGER)

    assert (desk.settle(first).status, desk.notes("received")) == ("pending", [])


def test_drift_at_a_second_question_keeps_the_first_answer(desk):
    desk.settle(desk.pause("twice", items=ITEMS), "reject")
    desk.cue("draft-second", LARGER)
    back = desk.settle(desk.pending()[0])

    assert (back.status, desk.notes("effect")) == ("pending", [])
    assert (desk.settle(back).status, desk.notes("effect")) == ("delivered", [LARGER])


def test_a_payload_that_changed_while_the_verdict_was_queued_is_not_sent(desk):
    pause = desk.pause()
    desk.decide(pause)
    desk.cue("draft-ask", LARGER)
    desk.call(pause.thread_id, "invoke", None)
    desk.deliver()

    assert (Pause.objects.get().revision, desk.notes("received")) == (2, [])


def test_a_change_of_type_alone_is_drift(desk):
    pause = desk.pause(payload={"action": "pay", "amount": 1})
    desk.cue("draft-ask", {"action": "pay", "amount": 1.0})

    assert desk.settle(pause).status == "pending"


def test_values_that_differ_only_by_serialization_are_no_drift(desk):
    payload = {"pair": (1, 2), "ratio": float("nan"), "tags": {"a", "b", "c"}, 7: b"\0"}

    assert desk.settle(desk.pause(payload=payload)).status == "delivered"


def test_a_reject_passes_and_the_drift_is_recorded(desk):
    pause = desk.pause()
    desk.cue("draft-ask", LARGER)

    assert desk.settle(pause, "reject").status == "delivered"
    assert contents.read(Event.objects.get(kind="delivered").content) == {"asked": LARGER}
    assert desk.notes("effect") == []


def test_a_node_that_acts_on_the_returned_payload_may_redraft_but_not_change_its_action(desk):
    desk.configure("plain", acts_on_payload=True)
    desk.cue("acts-on-payload")
    redrafted, changed = desk.pause(), desk.pause()

    desk.cue("draft-ask", LARGER)
    assert desk.settle(redrafted).status == "delivered"
    desk.cue("draft-ask", WIRE | {"action": "close_account"})
    assert desk.settle(changed).status == "pending"
    assert desk.notes("effect") == [WIRE]


def test_a_format_that_returns_no_payload_is_guarded_whatever_config_says(desk):
    desk.configure("plain", acts_on_payload=True, format="bool")
    pause = desk.pause()
    desk.cue("draft-ask", LARGER)

    assert desk.settle(pause).status == "pending"


def test_only_the_fields_that_config_names_may_differ(desk):
    desk.configure("plain", may_differ=["at"])
    stamped, changed = desk.pause(payload=WIRE | {"at": 1}), desk.pause(payload=WIRE | {"at": 1})

    desk.cue("draft-ask", WIRE | {"at": 2})
    assert desk.settle(stamped).status == "delivered"
    desk.cue("draft-ask", LARGER | {"at": 2})
    assert desk.settle(changed).status == "pending"


def test_a_node_that_swallows_the_guards_stop_does_not_go_on(desk):
    pause = desk.pause("swallowing")
    desk.cue("draft-ask", LARGER)
    desk.cue("swallow")

    assert desk.settle(pause).status == "pending"
    assert (desk.notes("received"), desk.notes("finish")) == ([], [])


def test_one_tools_verdict_never_runs_another_tool_in_the_same_node(desk):
    desk.cue("delay-b", 0.5)
    pause = desk.pause("tools", {"messages": []})
    desk.cue("delay-b", None)
    desk.cue("delay-a", 0.5)
    back = desk.settle(pause)

    assert (pause.action, back.status, back.action) == ("tool_a", "pending", "tool_b")
    assert desk.notes("effect") == []
    assert desk.settle(back).status == "delivered"
    assert desk.notes("effect") == [{"action": "tool_b"}]


@pytest.mark.parametrize("graph", ["plain", "asynchronous", "nested", "deep", "leaving"])
def test_a_node_that_no_longer_asks_is_stopped_before_the_graph_goes_on(desk, graph):
    pause = desk.pause(graph)
    desk.cue("skip-ask")
    failed = desk.settle(pause, "reject")

    assert (failed.status, failed.reason) == ("failed", SKIPPED)
    assert (desk.notes("tidy"), desk.notes("finish")) == ([], [])
    desk.cue("skip-ask", None)
    assert desk.recover(pause, "continue").status == "delivered"


def test_a_sibling_that_no_longer_asks_is_stopped_when_its_turn_comes(desk):
    first, second = desk.pending(desk.start("fanout", items=ITEMS[:2]))
    desk.cue("skip-item1")

    assert desk.settle(first).status == "delivered"
    assert (desk.settle(second).status, desk.notes("finish")) == ("failed", [])


@pytest.mark.parametrize("graph", ["batched", "per_call", "batched_async", "per_call_async"])
def test_a_rejected_tool_does_not_run_when_the_middleware_stops_gating_it(make_desk, graph):
    names = ("batched", "per_call", "batched_async", "per_call_async")
    tables = (f'[graphs.{n}]\npath = "tests.support.agents:{n}"\nthread_prefix = "{n}/"\n' for n in names)
    desk = make_desk("".join(tables))
    pause = desk.pause(graph, {"messages": [("user", "Pay the invoice.")]})
    desk.cue("ungated")

    assert desk.settle(pause, "reject").status == "failed"
    assert desk.notes("effect") == []


@pytest.mark.parametrize("graph", ["twice", "nested_twice"])
def test_an_earlier_approval_is_not_replayed_onto_another_draft(desk, graph):
    first = desk.settle(desk.pause(graph, items=ITEMS))
    desk.cue("draft-first", LARGER)
    second = desk.settle(desk.pending()[0])

    assert (second.status, second.reason) == ("failed", guard.REPLAY_DRIFTED)
    assert desk.notes("effect") == ITEMS[:1]
    desk.recover(second, "ask_again")
    (again,) = desk.pending()
    assert (again.id, terms_of(again).question.payload) == (first.id, LARGER)
    assert desk.notes("effect") == ITEMS[:1]


def test_drift_after_the_handover_is_in_doubt(desk):
    pause = desk.pause("retrying")
    desk.cue("redraft-and-raise", LARGER)
    pause = desk.settle(pause)

    assert (pause.status, desk.notes("effect")) == ("in_doubt", [WIRE])
    assert "has not run" not in pause.reason
    assert desk.recover(pause, "continue").status == "in_doubt"
    assert terms_of(desk.recover(pause, "ask_again")).question.payload == LARGER
    assert desk.notes("effect") == [WIRE]


def test_the_self_test_passes_here_and_notices_a_guard_that_does_not_hold(monkeypatch):
    assert selftest.fault() == ""
    monkeypatch.setattr(guard, "SEND", "__pregel_read")
    assert "happened in place of" in selftest.fault()
