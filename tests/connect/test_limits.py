"""10 MB and 64 levels, from the checkpointer to the node."""

from collections import deque
from functools import reduce

import pytest

from reviews.workflow.errors import Refused

MB = 2**20


def nested(levels):
    return reduce(lambda inner, _: {"in": inner}, range(levels), "end")


@pytest.mark.parametrize(
    "make", [lambda: {"text": "word " * (2 * MB)}, lambda: nested(64)], ids=["10 MB", "64"]
)
def test_a_payload_at_the_limit_is_reviewed_and_delivered(team, make):
    team.configure("builder", format="verdict")
    pause = team.pause("builder", {"payload": make()})

    assert (pause.problem, pause.offers) == ("", ["approve", "reject"])
    assert team.carry_out(pause)[0]["payload"] == make()


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: {"text": "x" * 13 * MB}, "the limit is 10 MB"),
        (lambda: nested(80), "limit of 64 levels"),
        (lambda: nested(252), "limit of 64 levels"),
        (lambda: reduce(lambda inner, _: deque([inner]), range(200), "end"), "limit of 64 levels"),
    ],
)
def test_past_the_limit_a_pause_says_why_and_can_only_be_rejected(team, make, reason):
    team.configure("builder", format="verdict")
    pause = team.pause("builder", {"payload": make()})

    assert (reason in pause.problem, pause.offers) == (True, ["reject"])
    with pytest.raises(Refused, match=reason):
        team.decide(pause)
    assert team.carry_out(pause, "reject")[0]["approved"] is False
