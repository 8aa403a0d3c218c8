"""The sweep's timer and its command, on real threads."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from langgraph.types import Command

from reviews.models import Event, Graph, Pause, User
from reviews.workflow import access, stand_in
from reviews.workflow.operating import sweep
from tests.team.support import age, status, text

ITEMS = [{"action": "pay", "amount": 1}, {"action": "ship", "amount": 2}]


def tick(desk):
    for _ in range(2):
        sweep.on_timer()
        desk.deliver()


def events(kind):
    return list(Event.objects.filter(kind=kind).order_by("seq"))


@pytest.fixture
def command(desk, monkeypatch):
    monkeypatch.setattr(stand_in.StandIn, "runners", desk.runners)
    monkeypatch.setattr(stand_in.StandIn, "close", lambda self: self.locks.close())

    def run(*arguments):
        call_command("sweep", *arguments, stdout=(out := StringIO()))
        return [line.split("\t") for line in out.getvalue().splitlines()]

    return run


def test_a_stale_pause_is_reminded_and_escalated_once_and_never_ended_by_default(desk, smtp):
    lead = User.objects.create(email="lead@example.com", groups=["leads"])
    desk.configure("plain", reviewers=["brokers"], escalate_to="leads")
    pause = desk.pause()
    tick(desk)
    assert set(smtp.round()) == {"ana", "omar"}
    assert not access.pauses(lead).exists()

    age(24 * 365)
    tick(desk)

    assert (len(events("reminded")), len(events("escalated")), status(pause)) == (1, 1, "pending")
    assert set(smtp.round()) == {"ana", "omar", "lead"}
    assert desk.settle(pause, by="lead").status == "delivered"


@pytest.mark.parametrize("graph", ["plain", "before"])
def test_an_expired_thread_is_ended_by_the_system_and_no_node_runs(desk, graph):
    desk.configure(graph, expire_after="72h")
    pause = desk.pause(graph, **({"amount": 5, "payee": "Sample"} if graph == "before" else {}))
    age(71)
    tick(desk)
    assert status(pause) == "pending"

    age(2)
    tick(desk)

    assert status(pause) == "ended"
    assert [(event.actor, event.facts["verdict"]) for event in events("ended")] == [("system", "reject")]
    assert desk.call(pause.thread_id, "get_state").tasks == ()
    assert desk.notes("received") == desk.notes("effect") == desk.notes("finish") == []


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ("verdict", "a verdict"),
        ("signature", "a signature"),
        ("failure", "failed"),
        ("never", "never expires"),
    ],
)
def test_a_thread_that_needs_a_person_is_escalated_once_instead(desk, smtp, trouble, reason):
    pay = {"signature": {"signatures": [{"count": 2}]}, "never": {"expire_after": None}}.get(trouble, {})
    desk.configure("fanout", expire_after="1h", reviewers=["brokers"], actions={"pay": pay})
    first, second = sorted(desk.pending(desk.start("fanout", items=ITEMS)), key=lambda pause: pause.action)
    if trouble == "failure":
        desk.cue("after-item0", "raise")
    if trouble != "never":
        desk.settle(first)
    smtp.round()

    age(2)
    tick(desk)

    assert status(second) == "pending"
    (escalated,) = [event for event in events("escalated") if event.pause_id == second.id]
    assert reason in escalated.facts["reason"]
    assert events("end_ordered") == []
    assert "Escalated" in text(smtp.round()["otto"])


def test_a_thread_whose_graph_does_not_load_stays_pending(desk):
    desk.configure("plain", expire_after="1h")
    pause = desk.pause()
    age(2)
    Graph.objects.filter(name="plain").update(error="ImportError")

    tick(desk)

    assert (status(pause), len(events("escalated"))) == ("pending", 1)


def test_a_thread_ends_when_its_last_pause_has_expired(desk):
    desk.configure("fanout", expire_after="1h", actions={"ship": {"expire_after": "5h"}})
    pauses = desk.pending(desk.start("fanout", items=ITEMS))
    age(2)
    tick(desk)
    assert [status(pause) for pause in pauses] == ["pending", "pending"]

    age(4)
    tick(desk)

    assert [status(pause) for pause in pauses] == ["ended", "ended"]
    assert events("escalated") == []


def test_a_thread_that_moved_on_unseen_is_not_ended(desk):
    desk.configure("twice", expire_after="1h")
    old = desk.pause("twice", items=ITEMS)
    age(2)
    desk.call(old.thread_id, "invoke", Command(resume={old.key: True}))

    tick(desk)

    assert status(old) == "withdrawn"
    assert len(desk.pending(old.thread_id)) == 1


def test_the_command_lists_without_changing_and_ends_without_a_worker(desk, command):
    desk.configure("plain", signatures=[{"count": 2}])
    old, signed = desk.pause(thread_id="plain/old\n"), desk.pause()
    desk.decide(signed)
    age(50)
    unseen = desk.start()

    assert [line[:4] for line in command()[:-1]] == [
        ["stale", "2 d", "plain", "plain/old"],
        ["stale", "2 d", "plain", signed.thread_id],
    ]
    assert command("--older-than", "3 days") == [["No pause is stale."]]
    assert command("--older-than=48h", "--end")[-1] == ["2 stale pauses: 1 ended, 1 escalated."]
    assert (status(old), status(signed)) == ("ended", "pending")
    assert Pause.objects.get(thread_id=unseen).status == "pending"
    with pytest.raises(CommandError, match="not a length of time"):
        command("--older-than=48")


def test_batches_miss_no_pause_while_earlier_ones_are_ended(desk, monkeypatch):
    monkeypatch.setattr(sweep, "BATCH", 2)
    threads = {desk.start() for _ in range(5)}
    desk.watch()
    seen, after = [], None
    while after or not seen:
        swept = sweep.sweep("otto@example.com", timedelta(0), True, after)
        seen, after = seen + [found.pause.thread_id for found in swept.findings], swept.next

    assert sorted(seen) == sorted(threads)
