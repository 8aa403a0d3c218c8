import asyncio
import itertools
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.types import Command, interrupt
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, computed_field, field_validator

from reviews.gate import Rejected, review
from reviews.gate.rebuilding import rebuild
from reviews.gate.replies import Unusable, alike
from reviews.runtime.reader import plain
from tests.gate.graphs import THREAD, answer, graph_of, pause_of, run, verdict_on


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Wire(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    payee: str = Field(alias="payeeName")
    amount: Decimal = Field(gt=0)
    speed: Speed = Speed.SLOW
    tags: tuple[str, ...] = ()

    @computed_field
    @property
    def is_large(self) -> bool:
        return self.amount > 1000

    @field_validator("payee")
    @classmethod
    def _is_known(cls, payee):
        assert payee != "nobody", "unknown payee"
        return payee


@dataclass
class Line:
    item: str


def deciding(make_payload, saver=None, **options):
    decisions = []
    graph = graph_of(lambda state: decisions.append(review("send", make_payload(), **options)), saver)
    return graph, graph.invoke({}, THREAD), decisions


def test_the_naive_node_sends_two_emails_and_the_safe_one_sends_one(saver):
    sent = []

    def naive(state):
        sent.append("naive")
        interrupt("Send it?")

    def safe(state):
        if review("send_email", {"to": "kim@example.com"}):
            sent.append("safe")

    graph = graph_of(naive, saver)
    graph.invoke({}, THREAD)
    graph.invoke(Command(resume=True), THREAD)
    saver.delete_thread("t")
    graph = graph_of(safe, saver)
    graph.invoke(answer(graph.invoke({}, THREAD)), THREAD)
    assert sent == ["naive", "naive", "safe"]


def test_a_node_that_drafts_again_gets_the_approved_text(saver):
    drafts = iter(["draft A", "draft B"])
    graph, paused, decisions = deciding(lambda: {"body": next(drafts)}, saver)
    assert pause_of(paused).value == {"pausedesk": 1, "action": "send", "payload": {"body": "draft A"}}
    graph.invoke(answer(paused, notes="Fine."), THREAD)
    (decision,) = decisions
    assert decision
    assert decision.payload == {"body": "draft A"}
    assert decision.approvers == ("ana@example.com", "ben@example.com")
    assert (decision.notes, decision.edited, decision.decided_at.utcoffset().seconds) == ("Fine.", False, 0)


def test_the_envelope_carries_the_options_that_were_given():
    options = {"preview": "Send {a}", "button": "Send", "reject_button": "Stop", "description": "Why"}
    options |= {"evidence": {"a": {"confidence": 0.5, "ocr": "l"}}, "schema": {"type": "object"}}
    _, paused, _ = deciding(lambda: {"a": None}, editable={"b", "a"}, **options)
    expected = {"pausedesk": 1, "action": "send", "payload": {"a": None}, "editable": ["a", "b"], **options}
    assert pause_of(paused).value == expected
    assert pause_of(paused).response_schema is None


def test_a_rejection_is_falsy_and_has_no_payload():
    graph, paused, decisions = deciding(lambda: "text")
    graph.invoke(answer(paused, "reject", notes="Too rude."), THREAD)
    assert not decisions[0]
    with pytest.raises(Rejected, match="Too rude"):
        _ = decisions[0].payload


def test_an_edit_comes_back_as_the_authors_model():
    graph, paused, decisions = deciding(lambda: Wire(payeeName="alice", amount=Decimal(9000), tags=("a",)))
    assert "payee" in pause_of(paused).value["schema"]["properties"]
    graph.invoke(answer(paused, edit=pause_of(paused).value["payload"] | {"amount": Decimal(90)}), THREAD)
    assert decisions[0].edited
    assert decisions[0].payload == Wire(payeeName="alice", amount=Decimal(90), tags=("a",))


def test_types_inside_a_redrafted_payload_are_restored():
    drafts = iter(
        [{"lines": (Line("a"), Line("b")), "speed": Speed.FAST}, {"lines": (Line("z"),), "speed": Speed.SLOW}]
    )
    graph, paused, decisions = deciding(lambda: next(drafts))
    graph.invoke(answer(paused), THREAD)
    assert decisions[0].payload == {"lines": (Line("a"), Line("b")), "speed": Speed.FAST}


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-9, 9)
    | st.floats()
    | st.text(max_size=3)
    | st.builds(Line, st.just("a")),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.sampled_from("ab"), inner)
    ),
    max_leaves=6,
)


@given(reviewed=VALUES, draft=VALUES)
def test_no_value_of_a_later_draft_reaches_the_payload(reviewed, draft):
    try:
        rebuilt = rebuild(plain(reviewed), draft)
    except Unusable:
        assert "Line(" in repr(draft)
    else:
        assert alike(rebuilt, reviewed)


def test_a_validator_never_rescales_a_reviewed_amount():
    class Cents(BaseModel):
        amount: Annotated[int, AfterValidator(lambda euros: euros * 100)]

    for edited in (True, False):
        with pytest.raises(Unusable, match="changes them"):
            rebuild({"amount": 500}, Cents(amount=9), edited=edited)
    assert rebuild({"amount": 500}, Cents(amount=5)).amount == 500


def test_an_edit_that_the_models_own_validator_refuses_is_asked_again():
    graph, paused, decisions = deciding(lambda: {"payee": "alice", "amount": Decimal(1)}, schema=Wire)
    again = graph.invoke(answer(paused, edit=pause_of(paused).value["payload"] | {"payee": "nobody"}), THREAD)
    assert "unknown payee" in pause_of(again).value["description"]
    graph.invoke(answer(again), THREAD)
    assert [decision.payload.payee for decision in decisions] == ["alice"]


GOOD = {"verdict": "approve", "approved": True, "action": "send", "payload": {"n": 1}}


@pytest.mark.parametrize(
    "value",
    [
        True,
        "approve",
        [GOOD],
        {},
        {"approved": True},
        GOOD | {"approved": False},
        GOOD | {"approved": "false"},
        GOOD | {"verdict": "reject"},
        GOOD | {"action": "pay"},
        GOOD | {"edited": True, "payload": {"n": "many"}},
        {"verdict": "approve", "action": "send"},
    ],
)
def test_a_malformed_answer_never_approves_and_the_thread_goes_on(value):
    graph, paused, decisions = deciding(lambda: {"n": 1}, schema={"properties": {"n": {"type": "integer"}}})
    again = graph.invoke(Command(resume={pause_of(paused).id: value}), THREAD)
    assert decisions == []
    assert pause_of(again).id != pause_of(paused).id
    assert "__interrupt__" not in (graph.invoke(answer(again, "reject"), THREAD) or {})
    assert [decision.verdict for decision in decisions] == ["reject"]


def test_a_verdict_sent_with_no_id_answers_one_question_only(saver):
    paid = []

    def node(state):
        paid[:] = [review("pay", payee).payload for payee in ("alice", "bob")]

    graph = graph_of(node, saver)
    first = pause_of(graph.invoke({}, THREAD))
    graph.invoke(Command(resume=verdict_on(first)), THREAD)
    second = graph.invoke(None, THREAD)
    assert paid == []
    graph.invoke(answer(second), THREAD)
    assert paid == ["alice", "bob"]


def test_it_works_in_an_async_node_of_a_subgraph():
    drafts = itertools.count()

    async def node(state):
        return {"result": review("send", next(drafts)).payload}

    async def both_runs():
        graph = graph_of(graph_of(node, saver=True))
        return await graph.ainvoke(answer(await graph.ainvoke({}, THREAD)), THREAD)

    assert asyncio.run(both_runs()) == {"result": 0}


@pytest.mark.parametrize(
    ("action", "payload", "options", "message"),
    [
        (" ", 1, {}, "action"),
        ("send", object(), {}, "cannot be stored"),
        ("send", 1, {"buton": "Go"}, "does not know buton"),
        ("send", 1, {"schema": int}, "Pydantic model class or a JSON Schema"),
        ("send", 1, {"evidence": {"a": {"confidence": 95}}}, "less than or equal to 1"),
    ],
)
def test_an_authors_mistake_is_named_before_anyone_is_asked(action, payload, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(lambda: review(action, payload, **options))


def test_outside_a_graph_it_says_where_it_works():
    with pytest.raises(RuntimeError, match="only in a node or tool"):
        review("send", 1)
