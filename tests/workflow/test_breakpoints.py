import pytest

from reviews.models import Graph, Pause
from reviews.workflow.errors import BadVerdict
from reviews.workflow.terms import terms_of
from reviews.workflow.watching import watch

ORDER = {"amount": 40, "payee": "Sample Supplies"}
STATE = ORDER | {"done": ["draft"]}
KINDS = pytest.mark.parametrize("graph", ["before", "after"])


@KINDS
def test_a_breakpoint_is_listed_with_its_state_and_approved(desk, graph):
    pause = desk.pause(graph, **ORDER)
    watch.refresh([pause.thread_id])  # as the site does, with no graph to ask

    assert (pause.nodes, pause.offers) == (["pay"], ["approve", "edit", "reject"])
    assert terms_of(pause).question.payload == STATE
    assert (desk.settle(pause).status, desk.notes("effect")) == ("delivered", [ORDER])
    assert [pause.nodes for pause in desk.pending()] == ([["ship"]] if graph == "before" else [])


@KINDS
def test_a_reject_never_runs_the_gated_node(desk, graph):
    pause = desk.settle(desk.pause(graph, **ORDER), "reject")

    state = desk.call(pause.thread_id, "get_state")
    assert (pause.status, state.tasks, state.metadata["approver"]) == ("delivered", (), "ana@example.com")
    assert (desk.notes("effect"), desk.notes("ship"), desk.pending()) == ([], [], [])


@KINDS
def test_an_edit_is_what_the_gated_node_sees(desk, graph):
    pause = desk.settle(desk.pause(graph, **ORDER), "edit", payload=STATE | {"amount": 4})

    assert (pause.status, desk.notes("effect")) == ("delivered", [ORDER | {"amount": 4}])


def test_a_key_with_a_reducer_cannot_be_edited(desk):
    with pytest.raises(BadVerdict, match="done"):
        desk.decide(desk.pause("before", **ORDER), "edit", payload=STATE | {"done": ["other"]})


@KINDS
def test_an_edit_that_would_run_another_node_is_undone(desk, graph):
    back = desk.settle(desk.pause(graph, **ORDER), "edit", payload=STATE | {"amount": 5000})

    assert (back.status, "pay_large" in back.reason, desk.notes("pay_large")) == ("pending", True, [])
    assert desk.pending() == [back]
    assert (desk.settle(back).status, desk.notes("effect")) == ("delivered", [ORDER])


@KINDS
def test_a_state_that_the_application_changes_is_a_new_pause(desk, graph):
    old = desk.pause(graph, **ORDER)
    desk.decide(old)
    desk.call(old.thread_id, "update_state", {"amount": 900})
    desk.deliver()

    assert (Pause.objects.get(id=old.id).status, desk.notes("effect")) == ("withdrawn", [])
    assert terms_of(desk.pending()[0]).question.payload["amount"] == 900


def test_breakpoints_are_only_counted_until_config_says_that_nothing_else_resumes_them(desk):
    desk.configure("before", breakpoints=False)
    thread = desk.start("before", **ORDER)

    assert (desk.pending(), Graph.objects.get(name="before").unreviewed_breakpoints) == ([], 1)
    desk.delete(thread)
    assert (desk.pending(), Graph.objects.get(name="before").unreviewed_breakpoints) == ([], 0)


def test_a_crash_in_the_gated_node_is_in_doubt_and_not_a_fresh_pause(desk):
    pause = desk.pause("before", **ORDER)
    desk.cue("after-pay", "crash-once")

    assert desk.settle(pause, "edit", payload=STATE | {"amount": 4}).status == "in_doubt"
    assert desk.pending() == []
    assert desk.recover(pause, "continue").status == "delivered"
    assert ([effect["amount"] for effect in desk.notes("effect")], desk.notes("ship")) == ([4, 4], [])
    assert len(desk.pending()) == 1


def test_a_gated_node_that_raised_can_be_continued_and_stops_at_the_next_breakpoint(desk):
    pause = desk.pause("before", **ORDER)
    desk.cue("before-pay", "raise-once")

    assert (desk.settle(pause).status, desk.pending()) == ("failed", [])
    assert desk.recover(pause, "continue").status == "delivered"
    assert (desk.notes("effect"), desk.notes("ship")) == ([ORDER], [])
