"""Who gets which mail, through a real SMTP server."""

from datetime import timedelta

from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from langgraph.checkpoint.postgres import PostgresSaver

from reviews.models import Graph, Heartbeat, Outlet, User
from reviews.workflow import claims
from reviews.workflow.accounts import people
from reviews.workflow.notifying import mail, outlets
from reviews.workflow.operating import reminders, restoring, sweep
from tests.pages.graphs import serializer
from tests.support.desk import WIRE
from tests.support.graphs import plain
from tests.team.support import age, copies, make_due, overtaken, text


def labels(mails):
    return {name: message["Subject"].partition(":")[0] for name, message in mails.items()}


def test_only_those_who_may_decide_are_told_once_and_without_values(desk, smtp, rita, audrey, omar):
    desk.configure("plain", reviewers=["brokers"])
    people.set_mail(omar, False)
    pause = desk.pause()

    mails = smtp.round()

    assert list(mails) == ["ana"]
    assert mails["ana"]["Subject"].startswith("To review: ")
    for kind in ("plain", "html"):
        assert f"/threads/?id=plain%2F1&{'amp;' * (kind == 'html')}pause={pause.id}" in text(
            mails["ana"], kind
        )
    assert "Sample Supplies" in pause.preview
    assert "Sample Supplies" not in mails["ana"].as_string()
    assert smtp.round() == {}


def test_allowed_values_and_thread_ids_stay_text(desk, smtp):
    desk.configure("plain", notify_values=True, preview="Pay {payee}")
    payee = "<b>x</b>\r\nBcc: b@example.com =?utf-8?q?=0A?="
    desk.pause(thread_id="plain/<i>\nBcc: c@example.com", payload={"action": "pay", "payee": payee})

    mails = smtp.round()

    assert set(mails) == {"ana", "omar", "otto"}
    assert mails["ana"]["Subject"] == "To review: Pay <b>x</b> Bcc: b@example.com = ?utf-8?q?=0A?="
    assert "Thread: plain/<i> Bcc: c@example.com" in text(mails["ana"])
    assert "&lt;b&gt;x&lt;/b&gt;" in text(mails["ana"], "html")
    assert "<i>" not in text(mails["ana"], "html")


def test_the_next_signers_hear_of_a_signature_and_the_requester_never(desk, smtp):
    desk.configure("plain", signatures=[{"count": 2}])
    pause = desk.pause(metadata={"requested_by": "otto@example.com"})
    assert set(smtp.round()) == {"ana", "omar"}

    desk.decide(pause, by="ana")
    mails = smtp.round()

    assert list(mails) == ["omar"]
    assert "It has 1 of 2 signatures." in text(mails["omar"])


def test_a_failure_finds_its_signer_and_the_operators_and_asking_again_finds_the_reviewers(desk, smtp):
    desk.configure("plain", reviewers=["brokers"])
    pause = desk.pause()
    smtp.round()
    desk.cue("before-ask", "raise-once")
    desk.settle(pause)

    mails = smtp.round()
    assert set(mails) == {"ana", "otto"}
    assert mails["otto"]["Subject"].startswith("Delivery failed: ")
    assert "told to raise" not in mails["otto"].as_string()

    desk.recover(pause, "ask_again")
    assert set(smtp.round()) == {"ana", "omar"}


def test_a_doubt_finds_its_signer_and_the_operators_once(desk, smtp):
    desk.configure("plain", reviewers=["brokers"])
    pause = desk.pause()
    smtp.round()
    desk.cue("after-ask", "crash-once")
    assert desk.settle(pause).status == "in_doubt"

    mails = smtp.round()

    assert set(mails) == {"ana", "otto"}
    assert mails["otto"]["Subject"] == "In doubt: This transfer will be wired."
    for kind in ("plain", "html"):
        assert "The action may or may not have run." in text(mails["otto"], kind)
        assert "Sample Supplies" not in text(mails["otto"], kind)
    assert smtp.round() == {}


def test_with_encrypted_checkpoints_no_value_is_sent_even_where_config_allows_it(desk, smtp, settings):
    desk.configure("plain", notify_values=True)
    settings.ENV = settings.ENV.model_copy(update={"serializer": "tests.pages.graphs:serializer"})
    with PostgresSaver.from_conn_string(desk.url) as saver:
        saver.serde = serializer
        config = {"configurable": {"thread_id": "plain/1", "scratch": str(desk.scratch)}}
        plain.compile(checkpointer=saver).invoke({"payload": WIRE}, config)
    (pause,) = desk.pending()

    message = smtp.round()["ana"]

    assert pause.content.cipher
    assert message["Subject"] == "To review: This transfer will be wired."
    for kind in ("plain", "html"):
        assert [value for value in (WIRE["payee"], WIRE["amount"]) if value in text(message, kind)] == []


def test_operators_hear_of_a_pause_that_needs_config(desk, smtp):
    desk.configure("plain", reviewers=["brokers"], format=None)
    desk.pause()

    assert "It cannot be approved as it is." in text(smtp.round()["otto"])


def test_an_assignee_is_told_and_nobody_hears_of_what_is_already_decided(desk, smtp, otto, omar):
    waiting = desk.pause()
    smtp.round()
    desk.settle(desk.pause())
    claims.assign(otto, waiting.id, omar.email)

    mails = smtp.round()

    assert list(mails) == ["omar"]
    assert mails["omar"]["Subject"].startswith("Assigned: ")


def test_an_assignment_does_not_hide_a_new_pause_from_the_others(desk, smtp, otto, omar):
    claims.assign(otto, desk.pause().id, omar.email)

    assert labels(smtp.round()) == {"ana": "To review", "omar": "Assigned", "otto": "To review"}


def test_a_new_pause_is_told_of_though_its_assignee_has_let_go(desk, smtp, otto, omar):
    pause = desk.pause()
    claims.assign(otto, pause.id, omar.email)
    claims.release(omar, pause.id)

    assert labels(smtp.round()) == dict.fromkeys(("ana", "omar", "otto"), "To review")


def test_a_pause_that_passes_to_another_graph_is_new_to_its_reviewers(desk, smtp, settings):
    User.objects.create(email="lead@example.com", groups=["leads"])
    desk.configure("plain", reviewers=["brokers"], signatures=[{"count": 2}])
    pause = desk.decide(desk.pause()).pause
    smtp.round()
    graphs = dict(desk.config.graphs)
    graphs["renamed"] = graphs.pop("plain").model_copy(update={"reviewers": ["leads"]})
    settings.CONFIG = desk.config.model_copy(update={"graphs": graphs})
    Graph.objects.filter(name="plain").update(name="renamed")

    assert [(one.id, one.graph) for one in desk.pending()] == [(pause.id, "renamed")]
    assert labels(smtp.round()) == {"lead": "To review"}


def test_a_pending_pause_that_is_revised_within_its_graph_is_not_told_of_again(desk, smtp):
    desk.pause()
    smtp.round()
    restoring.warn_reviewers()

    assert desk.pending()[0].revision == 2
    assert smtp.round() == {}


def test_a_reminder_does_not_hide_an_escalation_from_the_operators(desk, smtp, otto):
    desk.configure("plain", reviewers=["brokers"], expire_after="1h", signatures=[{"count": 2}])
    pause = desk.decide(desk.pause()).pause
    smtp.round()
    age(2)
    sweep.on_timer()
    reminders.remind(otto, [pause.id])

    assert labels(smtp.round()) == {"omar": "Escalated", "otto": "Escalated"}


def test_a_worker_that_was_overtaken_does_not_mail_the_rest_again(desk, smtp):
    desk.pause()

    with overtaken(mail.send) as may_go_on:
        mail.send(may_go_on)

    assert sorted(name for name, _ in smtp.received) == ["ana", "omar", "otto"]


def test_a_mail_after_a_restore_does_not_pass_for_one_that_went_before_it(desk, smtp, monkeypatch):
    pause = desk.pause()
    desk.decide(desk.pause())
    smtp.round()
    with monkeypatch.context() as patch, transaction.atomic():  # What the backup does not know.
        patch.setattr(connection, "close", lambda: None)
        copies(pause, 1)
        before = smtp.round()["otto"]
        transaction.set_rollback(True)

    restoring.doubt_deliveries()
    after = smtp.round()["otto"]

    assert after["Subject"].startswith("In doubt: ")
    assert after["Message-ID"] != before["Message-ID"]


def test_a_mail_that_goes_again_after_a_crash_keeps_its_id(desk, smtp, monkeypatch):
    desk.pause()
    with monkeypatch.context() as patch:
        patch.setattr(outlets, "sent", lambda *_, **__: None)
        first = smtp.round()["ana"]

    assert smtp.round()["ana"]["Message-ID"] == first["Message-ID"]


def test_an_old_database_makes_one_digest_after_the_import_and_its_reminders(desk, smtp):
    copies(desk.pause(), 600)
    Heartbeat.objects.update(backlog=700)
    assert smtp.round() == {}
    Heartbeat.objects.update(backlog=0)
    age(30)
    assert smtp.round() == {}

    sweep.on_timer()
    mails = smtp.round()

    assert {message["Subject"] for message in mails.values()} == {"601 pauses need you"}
    assert text(mails["ana"]).count("/threads/") == 20
    assert "And 581 more" in text(mails["ana"])
    assert smtp.round() == {}


def test_a_burst_is_waited_out_and_a_steady_stream_is_paced(desk, smtp, monkeypatch):
    pause = desk.pause()
    with monkeypatch.context() as patch:
        patch.setattr(outlets, "QUIET", timedelta(seconds=20))
        assert smtp.round() == {}
    monkeypatch.setattr(mail, "ALLOWANCE", 3)

    rounds = [bool(copies(pause, 1) and smtp.round()) for _ in range(5)]

    assert rounds == [True, True, True, False, False]
    make_due()
    assert smtp.round()["ana"]["Subject"] == "2 pauses need you"


def test_mail_outlasts_an_outage_and_one_refused_address_holds_up_nobody(desk, smtp):
    desk.pause()
    smtp.stop()
    assert smtp.round() == {}
    assert {box.failures for box in Outlet.objects.all()} == {1}

    smtp.start()
    smtp.refused.add("ana@example.com")
    make_due()
    assert set(smtp.round()) == {"omar", "otto"}
    assert "No such mailbox" in Outlet.objects.get(failures__gt=0).error

    smtp.refused.clear()
    make_due()
    assert list(smtp.round()) == ["ana"]


def test_someone_who_lost_access_before_the_mail_went_gets_none(desk, smtp):
    desk.configure("plain", reviewers=["brokers"])
    smtp.round()
    desk.pause()
    User.objects.filter(email="ana@example.com").update(groups=[])
    User.objects.filter(email="omar@example.com").update(is_active=False)

    assert smtp.round() == {}


def test_news_that_needs_nobody_costs_the_same_for_any_number_of_people(desk, smtp):
    def queries():
        smtp.round()
        desk.settle(desk.pause())
        with CaptureQueriesContext(connection) as seen:
            assert smtp.round() == {}
        return len(seen)

    few = queries()
    User.objects.bulk_create(User(email=f"sample{number}@example.com") for number in range(50))
    assert queries() == few
