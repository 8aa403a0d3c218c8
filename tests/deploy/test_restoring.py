"""What `pausedesk restored` does to each open pause, and the ways on from there."""

import pytest

from reviews.workflow.errors import Conflict
from reviews.workflow.operating import recover, restoring


def restore(desk, pause):
    restoring.doubt_deliveries()
    restoring.warn_reviewers()
    desk.deliver()
    return type(pause).objects.get(id=pause.id)


@pytest.mark.parametrize(
    ("graph", "state"), [("plain", {}), ("nested", {}), ("before", {"amount": 5, "payee": "Sample"})]
)
def test_a_pending_pause_comes_back_with_a_warning_and_refuses_a_verdict_from_before(graph, state, desk):
    before = desk.pause(graph, **state)
    restore(desk, before)
    (after,) = desk.pending()
    assert after.reason == restoring.RESTORED
    with pytest.raises(Conflict):
        desk.decide(before)
    assert desk.settle(after).status == "delivered"


@pytest.mark.parametrize(("task", "status", "effects"), [("continue", "delivered", 1), ("end", "ended", 0)])
def test_a_recorded_verdict_waits_for_an_operator_even_on_an_idempotent_graph(task, status, effects, desk):
    desk.configure("plain", idempotent=True)
    pause = desk.pause()
    desk.decide(pause)
    pause = restore(desk, pause)
    assert (pause.status, desk.notes("effect")) == ("in_doubt", [])
    assert "it will happen twice" in recover.trouble(pause).remedies[0].consequence
    assert (desk.recover(pause, task).status, len(desk.notes("effect"))) == (status, effects)
