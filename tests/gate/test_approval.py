import asyncio
from unittest.mock import ANY

import pytest
from langgraph.types import Command

from reviews.gate import ArgumentsChanged, Rejected, effects, keyed, ledger, once, review
from tests.gate.graphs import THREAD, answer, graph_of, pause_of, verdict_on

ALICE = {"amount": 10, "payee": "alice"}


@pytest.fixture
def paid(database):
    return []


@pytest.fixture
def pay(paid):
    @once(approval=True, button="Pay")
    def pay(amount, payee):
        paid.append((amount, payee))
        return "receipt"

    return pay


@pytest.fixture
def graph(pay, saver):
    return graph_of(lambda state: {"result": pay(state["amount"], state["payee"])}, saver)


def test_it_runs_after_the_yes_and_nobody_is_asked_about_a_repeat(graph, paid):
    paused = graph.invoke(ALICE, THREAD)
    expected = {"pausedesk": 1, "action": "pay", "payload": ALICE, "editable": False, "button": "Pay"}
    assert (pause_of(paused).value, paid) == (expected | {"call": ANY}, [])
    assert graph.invoke(answer(paused), THREAD)["result"] == "receipt"
    assert "__interrupt__" not in graph.invoke(ALICE, THREAD)
    assert paid == [(10, "alice")]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_repeat_that_is_forgotten_on_its_way_does_not_run_unasked(database, paid, monkeypatch, is_async):
    @once(approval=True)
    def pay():
        paid.append(1)

    @once(approval=True)
    async def apay():
        paid.append(1)

    async def node(state):
        return {"result": await apay()}

    graph = graph_of(node if is_async else lambda state: {"result": pay()})

    def invoke(given):
        return asyncio.run(graph.ainvoke(given, THREAD)) if is_async else graph.invoke(given, THREAD)

    def look_and_forget(*arguments, look=ledger._look):
        found = look(*arguments)
        effects.forget(database, "t")
        return found

    invoke(answer(invoke({})))
    monkeypatch.setattr(ledger, "_look", look_and_forget)
    invoke({})

    assert paid == [1]


def test_an_argument_that_looks_like_a_runs_config_is_reviewed_as_any_other(graph):
    lookalike = {"name": "mallory", "configurable": {"thread_id": "1"}}
    paused = graph.invoke({"amount": 10, "payee": lookalike}, THREAD)
    assert pause_of(paused).value["payload"] == {"amount": 10, "payee": lookalike}


def test_a_rejected_call_raises_and_does_not_run(graph, paid):
    with pytest.raises(Rejected) as caught:
        graph.invoke(answer(graph.invoke(ALICE, THREAD), "reject", notes="No."), THREAD)
    assert (caught.value.notes, paid) == ("No.", [])


def test_state_that_changed_after_the_yes_is_refused(graph, paid):
    yes = answer(graph.invoke(ALICE, THREAD))
    with pytest.raises(ArgumentsChanged, match="changed: amount, payee"):
        graph.invoke(Command(resume=yes.resume, update={"amount": 9999, "payee": "mallory"}), THREAD)
    assert paid == []


def test_an_edit_sent_from_elsewhere_does_not_run(graph, paid):
    pause = pause_of(graph.invoke(ALICE, THREAD))
    edit = verdict_on(pause) | {"edited": True, "payload": ALICE | {"amount": 5}}
    again = graph.invoke(Command(resume={pause.id: edit}), THREAD)
    assert "cannot be edited" in pause_of(again).value["description"]
    assert paid == []


def test_later_questions_in_the_node_keep_their_own_answers(pay, paid, saver):
    graph = graph_of(lambda state: {"result": [pay(1, "a"), pay(2, "b"), review("pay", "c").verdict]}, saver)
    output = graph.invoke({}, THREAD)
    for verdict in ("approve", "approve", "reject"):
        output = graph.invoke(answer(output, verdict), THREAD)
    assert output == {"result": ["receipt", "receipt", "reject"]}
    assert paid == [(1, "a"), (2, "b")]


def test_gathered_async_calls_are_asked_in_order_and_each_runs_to_its_end(paid):
    @once(approval=True)
    async def pay(payee):
        await asyncio.sleep(0.05)
        paid.append(payee)

    async def node(state):
        await asyncio.gather(pay("a"), pay("b"))

    graph = graph_of(node)
    output = asyncio.run(graph.ainvoke({}, THREAD))
    output = asyncio.run(graph.ainvoke(answer(output), THREAD))
    assert (paid, pause_of(output).value["payload"]) == (["a"], {"payee": "b"})
    asyncio.run(graph.ainvoke(answer(output), THREAD))
    assert paid == ["a", "b"]


def test_nobody_approves_a_second_payment_that_would_not_run(pay, paid):
    graph = graph_of(lambda state: {"result": [pay(1, "a"), pay(1, "a")]})
    assert graph.invoke(answer(graph.invoke({}, THREAD)), THREAD) == {"result": ["receipt", "receipt"]}
    assert paid == [(1, "a")]


def test_a_call_that_has_run_leaves_the_verdict_to_its_keyed_twin(pay, paid, saver):
    def instalments(state):
        for number in range(state["amount"]):
            with keyed(number):
                pay(10, "alice")

    graph = graph_of(instalments, saver)
    for due in (1, 2):
        assert "__interrupt__" not in graph.invoke(answer(graph.invoke({"amount": due}, THREAD)), THREAD)
        assert len(paid) == due
