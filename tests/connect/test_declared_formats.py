"""Pauses that need no config, through real deliveries."""

from copy import deepcopy

import pytest

from reviews.payloads.choices import ActionChoice
from reviews.payloads.values import at
from reviews.workflow.errors import BadVerdict
from reviews.workflow.terms import terms_of

FLAGS = ("allow_accept", "allow_edit", "allow_respond", "allow_ignore")
REQUEST = {"action": "send_email", "args": {"to": "dana@example.com", "copies": 2}}


def paying(amounts):
    return {"messages": [amounts]}


def edited(pause, index, **changes):
    terms = terms_of(pause)
    payload = deepcopy(terms.question.payload)
    at(payload, terms.actions[index].path).update(changes)
    return payload


@pytest.mark.parametrize("graph", ["batched", "async_batched"])
def test_each_action_of_a_batch_gets_its_own_verdict(team, graph):
    pause = team.pause(graph, paying("10 20 30 40"))
    actions = (
        ActionChoice("approve"),
        ActionChoice("edit"),
        ActionChoice("reject", "Too much."),
        ActionChoice("answer", answer="Paid by hand."),
    )

    *paid, said = team.carry_out(pause, actions=actions, payload=edited(pause, 1, amount=2))

    assert sorted(paid) == [2, 10]
    assert all(text in " ".join(said) for text in ("paid 10", "paid 2", "Too much.", "Paid by hand."))


@pytest.mark.parametrize("graph", ["per_call", "async_per_call"])
def test_calls_that_pause_one_by_one_each_run_only_as_decided(team, graph):
    thread_id = team.start(graph, paying("10 20 30"))

    def asking(amount):
        return next(p for p in team.pending(thread_id) if terms_of(p).actions[0].args["amount"] == amount)

    assert team.carry_out(asking(30), "reject", notes="Too much.") == []
    pause = asking(20)
    assert team.carry_out(pause, "edit", payload=edited(pause, 0, amount=2)) == [2]
    *paid, said = team.carry_out(asking(10))

    assert paid == [2, 10]
    assert "Too much." in " ".join(said)
    assert team.pending() == []


@pytest.mark.parametrize(
    ("graph", "made_by"),
    [
        *((name, name) for name in ("async_tool_class", "async_tool_hook", "async_model_hook")),
        *((name, name) for name in ("async_node_hook", "sync_hooks")),
        ("sync_hooks_from_a_coroutine", "sync_hooks"),
    ],
)
def test_an_agent_is_run_in_the_one_way_that_its_parts_allow(team, graph, made_by):
    assert team.carry_out(team.pause(graph, paying("10"), made_by=made_by)) == [10, ["paid 10"]]


@pytest.mark.parametrize("graph", ["builder", "async_builder"])
def test_an_agent_inbox_request_gets_the_replies_that_its_node_expects(team, graph):
    def ask():
        return team.pause(
            graph, {"payload": [{"action_request": REQUEST, "config": dict.fromkeys(FLAGS, True)}]}
        )

    changed = {"action": "send_email", "args": {"to": "dana@example.com", "copies": 3}}
    assert team.carry_out(ask()) == [[{"type": "accept", "args": REQUEST}]]
    assert team.carry_out(ask(), "reject") == [[{"type": "ignore", "args": None}]]
    assert team.carry_out(ask(), "answer", answer="Shorter.") == [[{"type": "response", "args": "Shorter."}]]
    pause = ask()
    assert team.carry_out(pause, "edit", payload=edited(pause, 0, copies=3)) == [
        [{"type": "edit", "args": changed}]
    ]


def test_a_verdict_that_an_agent_inbox_request_does_not_allow_is_refused(team):
    flags = dict.fromkeys(FLAGS, False) | {"allow_respond": True}
    pause = team.pause("builder", {"payload": {"action_request": REQUEST, "config": flags}})

    assert pause.offers == ["answer"]
    with pytest.raises(BadVerdict):
        team.decide(pause)


@pytest.mark.parametrize("graph", ["form", "async_form"])
def test_a_typed_schema_is_checked_first_and_the_node_gets_its_model(team, graph):
    pause = team.pause(graph)

    with pytest.raises(BadVerdict):
        team.decide(pause, "answer", answer={"amount": 0})
    assert team.carry_out(pause, "answer", answer={"amount": 5}) == [[True, 5, "none"]]
