"""Whatever people, applications and crashes do, in whatever order, the six promises hold."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from langgraph.types import Command

from reviews.models import Event, Pause, Verdict
from reviews.workflow import audit
from reviews.workflow.errors import Conflict
from reviews.workflow.operating import recover
from reviews.workflow.terms import terms_of
from tests.support.desk import ITEMS

GRAPHS = st.sampled_from(["plain", "asynchronous", "nested", "fanout"])
GATES = ("ask", "item0", "item1")
PICK = st.integers(0, 99)
STATUS_AFTER = {"opened": "pending", "revised": "pending", "decided": "delivering", "retried": "delivering"}


class WorkerDied(BaseException):
    pass


def pick(items, number):
    return items[-1 - number % len(items)]


class Console(RuleBasedStateMachine):
    def __init__(self, desk):
        super().__init__()
        self.desk, self.threads, self.tabs = desk, [], []
        self.decided = {}  # by verdict id: the verdict, and the payload that was on the screen
        self.continued = Counter()

    def pauses(self, **filters):
        return list(Pause.objects.filter(thread_id__in=self.threads, **filters).order_by("paused_at", "key"))

    def start(self, graph, thread_id=None):
        return self.desk.start(graph, thread_id=thread_id, payload=ITEMS[0], items=ITEMS[:2])

    @initialize(graph=GRAPHS)
    def first_pause(self, graph):
        self.pause(graph)

    @precondition(lambda self: len(self.threads) < 3)
    @rule(graph=GRAPHS)
    def pause(self, graph):
        self.threads.append(self.start(graph))
        self.open_the_inbox()

    @rule()
    def open_the_inbox(self):
        self.desk.watch()
        self.tabs += [(pause, terms_of(pause).question.payload) for pause in self.pauses(status="pending")]
        for thread in self.threads:  # The screen tells the truth.
            live = {asked.id: asked.value for asked in self.desk.call(thread, "get_state").interrupts}
            listed = {pause.key: pause for pause in self.pauses() if pause.thread_id == thread}
            assert all(listed[key].status in ("pending", "delivering", "failed", "in_doubt") for key in live)
            assert all(
                terms_of(p).question.payload == live[k] for k, p in listed.items() if p.status == "pending"
            )

    @rule(
        tab=PICK,
        verdict=st.sampled_from(["approve", "approve", "reject"]),
        by=st.sampled_from(["ana", "omar"]),
    )
    def decide(self, tab, verdict, by):
        pause, shown = pick(self.tabs, tab)
        with suppress(Conflict):
            self.decided[str(self.desk.decide(pause, verdict, by=by).verdict.id)] = verdict, shown

    @rule(tab=PICK, verdict=st.sampled_from(["approve", "approve", "reject"]), ending=st.integers(0, 5))
    def decide_and_deliver(self, tab, verdict, ending):
        self.open_the_inbox()
        self.decide(tab % 2, verdict, "ana")
        self.deliver() if ending > 2 else self.crash(
            ["before the run", "at the handover", "after the run"][ending]
        )

    @rule()
    def deliver(self):
        self.desk.deliver()

    @rule(when=st.sampled_from(["before the run", "at the handover", "after the run"]))
    def crash(self, when):
        """The worker dies, or its node does. Real kills, which take seconds each, are in test_crashes."""
        locks = self.desk.courier.locks
        commit = locks.commit
        patch = {
            "before the run": mock.patch.object(self.desk.runners, "run", side_effect=WorkerDied),
            "at the handover": mock.patch.object(locks, "commit", lambda *args: commit(*args) and False),
            "after the run": mock.patch("reviews.workflow.delivering.deliver.settle", side_effect=WorkerDied),
        }[when]
        with patch, suppress(WorkerDied):
            self.desk.deliver()

    @rule(
        thread=PICK, point=st.sampled_from(["before-ask", "taken-ask", "after-ask", "after-item0", "finish"])
    )
    def deliver_to_a_node_that_raises(self, thread, point):
        cue = f"{point}:{pick(self.threads, thread)}"
        self.desk.cue(cue, "raise")
        self.decide(0, "approve", "ana")
        self.desk.deliver()
        self.desk.cue(cue, None)

    @rule(
        thread=PICK, gate=st.sampled_from(GATES), amount=st.sampled_from([None, 98000]), rerun=st.booleans()
    )
    def drift(self, thread, gate, amount, rerun):
        thread = pick(self.threads, thread)
        self.desk.cue(f"draft-{gate}:{thread}", amount and {"action": "pay", "amount": amount})
        if rerun and self.is_quiet(thread) and self.desk.call(thread, "get_state").interrupts:
            self.desk.call(thread, "invoke", None)

    @rule(thread=PICK, answer=st.booleans())
    def resume_from_outside(self, thread, answer):
        thread = pick(self.threads, thread)
        if self.is_quiet(thread) and (asked := self.desk.call(thread, "get_state").interrupts):
            self.desk.call(thread, "invoke", Command(resume={asked[0].id: answer}))

    @rule(thread=PICK)
    def give_new_input(self, thread):
        thread = pick(self.threads, thread)
        self.start(thread.partition("/")[0], thread)

    @rule(thread=PICK)
    def delete(self, thread):
        self.desk.delete(pick(self.threads, thread))

    @rule(pause=PICK, remedy=PICK)
    def operate(self, pause, remedy):
        if troubled := self.pauses(status__in=["failed", "in_doubt"]):
            pause = pick(troubled, pause)
            task = pick(recover.trouble(pause).remedies, remedy).task
            self.continued[pause.thread_id] += task == "continue"
            with suppress(Conflict):
                self.desk.recover(pause, task)

    def is_quiet(self, thread):
        """An application that resumes a thread whose node has raised replays that answer itself."""
        state = self.desk.call(thread, "get_state")
        return not any(task.error for task in state.tasks)

    @invariant()
    def what_was_seen_is_what_runs_once_and_a_reject_runs_nothing(self):
        for thread in self.threads:
            acts = [act for act in self.desk.notes("acted", thread) if act["on"]]
            assert all(self.decided[act["on"]] == ("approve", act["payload"]) for act in acts)
            assert len(acts) - len({act["on"] for act in acts}) <= self.continued[thread]

    @invariant()
    def each_revision_has_at_most_one_verdict_and_delivered_means_received(self):
        verdicts = Verdict.objects.filter(pause__thread_id__in=self.threads).select_related("pause")
        assert {str(verdict.id) for verdict in verdicts} == set(self.decided)
        assert len({(verdict.pause_id, verdict.revision) for verdict in verdicts}) == len(verdicts)
        received = {
            answer["verdict_id"] for answer in self.desk.notes("received") if isinstance(answer, dict)
        }
        for verdict in verdicts:
            if verdict.pause.status == "delivered" and verdict.revision == verdict.pause.revision:
                assert str(verdict.id) in received

    @invariant()
    def each_status_is_explained_by_an_event_with_an_actor(self):
        events = list(Event.objects.filter(thread_id__in=self.threads).order_by("seq"))
        last = {event.pause_id: event.kind for event in events}
        assert all(
            event.actor and event.hash == audit.hash_of(audit.hashed_fields(event)) for event in events
        )
        for pause in self.pauses():
            kind = last[pause.id]
            assert pause.status == (
                "delivering" if kind.endswith("_ordered") else STATUS_AFTER.get(kind, kind)
            )

    def teardown(self):
        """No verdict is lost: once things are calm, each is accounted for or is held for an operator."""
        self.desk.deliver()
        troubled = {pause.thread_id for pause in self.pauses(status__in=["failed", "in_doubt"])}
        assert {pause.thread_id for pause in self.pauses(status="delivering")} <= troubled


@pytest.mark.timeout(0)
def test_the_promises_hold_in_any_history(desk, monkeypatch, request):
    monkeypatch.setattr("reviews.workflow.delivering.deliver.RESTART_GRACE", timedelta(0))
    options = settings(max_examples=request.config.getoption("--histories"), stateful_step_count=20)
    run_state_machine_as_test(lambda: Console(desk), settings=options)

    statuses = Counter(Pause.objects.values_list("status", flat=True))
    assert statuses["delivered"]
    print(f"\n{statuses.total()} pauses, left as {dict(statuses)}; {Event.objects.count()} events")
