from decimal import Decimal

import pytest
from langgraph.types import Command

from reviews.models import Event, Pause
from tests.support.desk import ITEMS, WIRE

ONE_QUESTION = ["plain", "asynchronous", "nested", "nested_async", "deep", "lasting", "calling", "leaving"]


@pytest.mark.parametrize("graph", ONE_QUESTION)
def test_an_approval_reaches_the_node_with_its_approver(desk, graph):
    pause = desk.settle(desk.pause(graph), notes="Checked.")

    (received,) = desk.notes("received")
    assert (pause.status, pause.reason) == ("delivered", "")
    assert received["approver"] == "ana@example.com"
    assert (received["approved"], received["payload"], received["notes"]) == (True, WIRE, "Checked.")
    assert desk.notes("metadata") == [{"approver": "ana@example.com", "verdict_id": received["verdict_id"]}]
    assert desk.notes("effect") == [WIRE]
    assert desk.call(pause.thread_id, "get_state").tasks == ()
    assert desk.pending() == []
    assert list(Event.objects.order_by("seq").values_list("kind", "actor")) == [
        ("opened", "system"),
        ("decided", "ana@example.com"),
        ("delivered", "system"),
    ]


def test_a_reject_reaches_the_node_and_nothing_is_done(desk):
    assert desk.settle(desk.pause(), "reject").status == "delivered"
    assert desk.notes("received")[0]["approved"] is False
    assert desk.notes("effect") == []


def test_an_edit_is_what_runs_and_keeps_its_types(desk):
    desk.configure("plain", acts_on_payload=True)
    desk.cue("acts-on-payload")
    pause = desk.pause(payload={"action": "pay", "amount": Decimal("9000.00")})

    desk.settle(pause, "edit", payload={"action": "pay", "amount": Decimal("90.00")})

    assert repr(desk.notes("effect")) == repr([{"action": "pay", "amount": Decimal("90.00")}])


@pytest.mark.parametrize("graph", ["twice", "nested_twice"])
def test_a_verdict_does_not_answer_the_nodes_next_question(desk, graph):
    first = desk.settle(desk.pause(graph, items=ITEMS))
    (second,) = desk.pending()

    assert (first.status, desk.notes("effect")) == ("delivered", ITEMS[:1])
    assert second.key != first.key
    assert desk.settle(second, "reject").status == "delivered"
    assert [answer["verdict"] for answer in desk.notes("received")] == ["approve", "approve", "reject"]
    assert ITEMS[1] not in desk.notes("effect")


@pytest.mark.parametrize("graph", ["fanout", "functional"])
def test_each_parallel_interrupt_gets_its_own_verdict(desk, graph):
    pauses = desk.pending(desk.start(graph, items=ITEMS))
    for pause, verdict in zip(pauses, ["approve", "reject", "approve"], strict=True):
        desk.decide(pause, verdict)
    desk.deliver()

    assert set(Pause.objects.values_list("status", flat=True)) == {"delivered"}
    assert sorted(answer["payload"]["amount"] for answer in desk.notes("received")) == [1, 2, 3]
    assert (len(desk.notes("effect")), len(desk.notes("finish"))) == (2, 1)


def test_a_verdict_for_a_pause_that_was_answered_elsewhere_is_not_sent(desk):
    pause = desk.pause("twice", items=ITEMS)
    desk.decide(pause)
    desk.call(pause.thread_id, "invoke", Command(resume={pause.key: False}))
    desk.deliver()

    assert Pause.objects.get(id=pause.id).status == "withdrawn"
    assert desk.notes("effect") == []


def test_a_verdict_for_a_deleted_thread_does_not_start_it(desk):
    pause = desk.pause()
    desk.decide(pause)
    desk.delete(pause.thread_id)
    desk.deliver()

    assert Pause.objects.values_list("status", "reason").get() == ("withdrawn", "The thread was deleted.")
    assert desk.call(pause.thread_id, "get_state").created_at is None
