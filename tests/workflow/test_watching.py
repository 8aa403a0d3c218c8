from datetime import timedelta

import psycopg
import pytest
from django.utils import timezone
from langgraph.types import Command

from reviews.models import Event, Heartbeat, Pause
from reviews.workflow import access, agents
from reviews.workflow.errors import Conflict
from reviews.workflow.terms import terms_of
from reviews.workflow.watching import watch
from reviews.workflow.watching.watcher import Watcher
from tests.support.desk import ITEMS, WIRE


def payloads(pauses):
    return [terms_of(pause).question.payload for pause in pauses]


def test_a_pause_is_listed_once_with_its_graph_and_terms(desk):
    pause = desk.pause()
    desk.watcher = Watcher(desk.runners)
    desk.watch()

    assert (pause.graph, pause.nodes, pause.action) == ("plain", ["ask"], "wire_transfer")
    assert (pause.format, pause.offers, pause.problem) == ("verdict", ["approve", "reject"], "")
    assert (payloads([pause]), Event.objects.count()) == ([WIRE], 1)


def test_a_pause_older_than_the_console_keeps_its_age(desk):
    thread = desk.start()
    long_ago = timezone.now() - timedelta(days=30)
    with psycopg.connect(desk.url) as database:
        stamp = "jsonb_set(checkpoint, '{ts}', to_jsonb(%s::text))"
        database.execute(f"UPDATE checkpoints SET checkpoint = {stamp}", [long_ago.isoformat()])

    assert desk.pending(thread)[0].paused_at == long_ago


def test_an_answered_interrupt_is_not_listed_though_its_row_stays(desk):
    desk.call(desk.start(), "invoke", Command(resume=True))

    assert desk.pending() == []
    assert not Pause.objects.exists()


def test_an_answered_sibling_leaves_and_the_others_stay(desk):
    first, *others = desk.pending(desk.start("fanout", items=ITEMS))
    desk.call(first.thread_id, "invoke", Command(resume={first.key: True}))

    assert [(p.id, p.digest, p.nodes) for p in desk.pending()] == [(p.id, p.digest, ["item"]) for p in others]
    assert Pause.objects.get(id=first.id).status == "withdrawn"


def test_a_sibling_that_is_redrafted_by_an_outside_resume_is_a_new_revision(desk):
    first, second, _ = desk.pending(desk.start("fanout", items=ITEMS))
    desk.cue("draft-item1", {"action": "pay", "amount": 9000})
    desk.call(first.thread_id, "invoke", Command(resume={first.key: True}))
    desk.watch()

    revised = Pause.objects.get(id=second.id)
    assert (revised.revision, payloads([revised])) == (2, [{"action": "pay", "amount": 9000}])
    with pytest.raises(Conflict, match="stale"):
        desk.decide(second)


def test_a_payload_that_changes_back_does_not_get_its_old_digest_back(desk):
    pause = desk.pause()
    for draft in ({"action": "other"}, None):
        desk.cue("draft-ask", draft)
        desk.call(pause.thread_id, "invoke", None)
        (now,) = desk.pending()

    assert (now.id, now.revision, now.payload_digest) == (pause.id, 3, pause.payload_digest)
    assert now.digest != pause.digest


def test_a_sibling_that_acts_on_the_returned_payload_keeps_the_one_under_review(desk):
    desk.configure("fanout", acts_on_payload=True)
    desk.cue("acts-on-payload")
    first, second, _ = desk.pending(desk.start("fanout", items=ITEMS))
    desk.cue("draft-item1", {"action": "pay", "amount": 9000})
    desk.call(first.thread_id, "invoke", Command(resume={first.key: {"approved": False}}))
    desk.watch()

    assert desk.settle(second).status == "delivered"
    assert desk.notes("effect") == [ITEMS[1]]


def test_a_nodes_second_question_is_a_new_pause_and_the_first_keeps_its_payload(desk):
    first = desk.pause("twice", items=ITEMS)
    desk.call(first.thread_id, "invoke", Command(resume={first.key: True}))
    (second,) = desk.pending()

    assert second.checkpoint_id == first.checkpoint_id
    assert payloads([Pause.objects.get(id=first.id), second]) == ITEMS[:2]


@pytest.mark.parametrize(
    ("graph", "nodes"),
    [("nested", ["sub", "ask"]), ("deep", ["outer", "sub", "ask"]), ("lasting", ["sub", "ask"])],
)
def test_a_subgraphs_interrupt_is_one_pause_and_an_abandoned_one_is_none(desk, graph, nodes):
    old = desk.pause(graph)
    desk.start(graph, thread_id=old.thread_id, payload=ITEMS[0])
    (new,) = desk.pending()

    assert (new.nodes, payloads([new])) == (nodes, ITEMS[:1])
    assert Pause.objects.get(id=old.id).status == "withdrawn"


def test_parallel_interrupts_of_the_functional_api_are_all_listed(desk):
    assert payloads(desk.pending(desk.start("functional", items=ITEMS))) == ITEMS


@pytest.mark.parametrize(
    ("act", "reason"),
    [
        (lambda desk, thread: desk.start(thread_id=thread), "new input"),
        (lambda desk, thread: desk.call(thread, "update_state", {"payload": 1}), "state was changed"),
        (lambda desk, thread: desk.call(thread, "update_state", None, "__copy__"), "state was changed"),
        (lambda desk, thread: desk.call(thread, "invoke", Command(resume=True)), "answered outside"),
        (lambda desk, thread: desk.delete(thread), "deleted"),
    ],
)
def test_a_pause_is_withdrawn_when_its_id_is_retired(desk, act, reason):
    pause = desk.pause()
    act(desk, pause.thread_id)
    desk.watch()

    pause.refresh_from_db()
    assert pause.status == "withdrawn"
    assert reason in pause.reason


def test_a_pause_that_was_retired_while_no_watcher_ran_is_withdrawn(desk):
    pause = desk.pause()
    desk.delete(pause.thread_id)
    desk.watcher = Watcher(desk.runners)

    assert desk.pending() == []


def test_a_stale_tab_is_refused_before_the_watcher_has_noticed(desk):
    fee = desk.pause("twice", items=[{"action": "pay", "amount": 40}, {"action": "pay", "amount": 98000}])
    desk.call(fee.thread_id, "invoke", Command(resume={fee.key: False}))

    with pytest.raises(Conflict, match="withdrawn"):
        desk.decide(fee)


def test_an_outside_answer_that_raised_is_a_failure_and_not_a_fresh_question(desk):
    pause = desk.pause()
    desk.cue("after-ask", "raise")
    with pytest.raises(ConnectionError):
        desk.call(pause.thread_id, "invoke", Command(resume={pause.key: True}))

    assert desk.pending() == []
    assert Pause.objects.values_list("status", "reason").get() == ("failed", watch.STUCK)


def test_an_error_from_before_the_question_does_not_make_it_a_failure(desk):
    desk.cue("before-ask", "raise-once")
    with pytest.raises(ConnectionError):
        desk.start(thread_id="plain/retried")
    desk.call("plain/retried", "invoke", None)

    assert desk.settle(desk.pending()[0]).status == "delivered"


def test_a_pause_with_no_format_says_which_line_it_needs(desk):
    desk.configure("plain", format=None)
    pause = desk.pause()

    assert pause.offers == []
    assert "[graphs.plain.nodes.ask]" in pause.problem
    desk.configure("plain", format="bool")
    assert [(p.id, p.offers, p.problem) for p in desk.pending()] == [(pause.id, ["approve", "reject"], "")]


def test_an_outage_withdraws_nothing_and_is_reported(desk, settings, monkeypatch, new_database):
    desk.pause()
    monkeypatch.setattr(settings.ENV, "checkpoints_url", new_database())
    desk.watcher.step()

    assert Pause.objects.get().status == "pending"
    assert "no checkpoint tables" in Heartbeat.objects.get().error
    agents.checkpoints().pool.close()


def test_refreshing_costs_the_same_queries_for_one_thread_as_for_many(desk, django_assert_max_num_queries):
    threads = [desk.start() for _ in range(12)]
    with django_assert_max_num_queries(10):
        watch.refresh(threads)
    assert Pause.objects.count() == 12


def test_between_scans_a_pause_is_found_even_if_its_transaction_began_long_before(desk, monkeypatch):
    template = desk.start("twice", items=ITEMS)
    with psycopg.connect(desk.url) as slow:
        for table in ("checkpoints", "checkpoint_writes"):
            slow.execute(f"UPDATE {table} SET thread_id = 'twice/slow' WHERE thread_id = %s", [template])
        desk.watcher.step()
        monkeypatch.setattr(desk.watcher, "look", lambda: None)
        desk.start("before", amount=1, payee="Sample")
        desk.watcher.feed.looks.hurry()
        desk.watcher.step()
    desk.watcher.feed.looks.hurry()
    desk.watcher.step()

    assert set(Pause.objects.values_list("thread_id", flat=True)) == {template, "before/2", "twice/slow"}


def test_more_changes_than_one_scan_takes_on_are_all_listed(desk, monkeypatch):
    monkeypatch.setattr("reviews.workflow.watching.watcher.MOST_AT_ONCE", 2)
    threads = [desk.start() for _ in range(5)]
    assert len(desk.pending()) == 5

    for thread in threads:
        desk.delete(thread)
    assert desk.pending() == []


def test_batches_that_overlap_list_each_pause_once_in_one_chain(desk, monkeypatch):
    monkeypatch.setattr("reviews.workflow.watching.watcher.BATCH_THREADS", 2)
    threads = [desk.start() for _ in range(9)]

    assert sorted(pause.thread_id for pause in desk.pending()) == threads
    assert sorted(Event.objects.values_list("seq", flat=True)) == list(range(1, 10))


def test_a_group_sees_the_events_of_a_pause_once_it_is_escalated_to_them(desk, ana):
    desk.configure("plain", reviewers=["treasury"], escalate_to="brokers")
    escalated, _ = desk.pause(), desk.pause()
    assert not access.events(ana).exists()

    Pause.objects.filter(id=escalated.id).update(escalated_to="brokers")
    assert [event.pause_id for event in access.events(ana)] == [escalated.id]


def test_an_action_named_by_a_sentence_stays_out_of_events_and_mail_unless_config_names_it(desk):
    desk.configure("plain", actions={"Send Email": {}})
    sentence, named = (desk.pause(payload={"action": name}) for name in ("Pay Sample 5000 EUR", "Send Email"))

    assert (sentence.action, named.action, "5000" in sentence.preview) == ("", "Send Email", True)
    assert "5000" not in terms_of(sentence).wording(values=False).preview
    assert "5000 EUR" not in str(list(Event.objects.values()))
