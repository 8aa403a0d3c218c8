import psycopg
import pytest
from django.core.management import call_command
from langgraph.types import Command

from reviews.models import Event, Heartbeat, Pause
from reviews.runtime import trigger
from reviews.runtime.checkpoints import Checkpoints
from reviews.workflow import pauses


@pytest.fixture
def triggered(desk, monkeypatch):
    """A desk whose watcher has made its one full scan, and may make no other."""
    call_command("trigger", "install")
    desk.watcher.step()
    scan = Checkpoints.scan
    monkeypatch.setattr(Checkpoints, "scan", lambda self, gates, among: scan(self, gates, among))
    yield desk
    call_command("trigger", "remove")


def statuses(desk):
    desk.watcher.step()
    return list(Pause.objects.order_by("paused_at").values_list("status", flat=True))


def sql(desk, query):
    with psycopg.connect(desk.url) as database:
        cursor = database.execute(query)
        return cursor.fetchall() if cursor.description else None


def test_pauses_come_and_go_with_no_full_scan(triggered):
    answered, deleted = triggered.start(), triggered.start("nested")
    triggered.start("before", amount=1, payee="Sample")
    assert statuses(triggered) == ["pending"] * 3

    triggered.call(answered, "invoke", Command(resume=True))
    triggered.delete(deleted)
    assert statuses(triggered) == ["withdrawn", "withdrawn", "pending"]
    assert Event.objects.filter(kind="trigger_installed").count() == 1


def test_the_trigger_never_fails_or_holds_up_an_agents_write(triggered):
    with psycopg.connect(triggered.url) as blocker:
        blocker.execute("LOCK pausedesk_changes")
        triggered.start()
    sql(triggered, "DROP TABLE pausedesk_changes")

    assert triggered.call(triggered.start(), "get_state").interrupts


def test_its_table_stops_growing_while_nobody_reads_it(desk, monkeypatch):
    monkeypatch.setattr(trigger, "SLOTS", 4)
    call_command("trigger", "install")
    desk.watcher.step()
    for _ in range(6):
        desk.start()

    assert sql(desk, "SELECT count(*) FROM pausedesk_changes") == [(4,)]
    assert statuses(desk) == ["pending"] * 6
    call_command("trigger", "remove")
    assert sql(desk, "SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'pausedesk%'") == [(0,)]
    desk.start()
    assert statuses(desk) == ["pending"] * 7


def test_a_thread_that_cannot_be_listed_hides_no_other(desk, monkeypatch):
    _, *good = (desk.start(payload=number) for number in range(4))
    real = pauses.question_value
    monkeypatch.setattr(
        pauses, "question_value", lambda question: real(question) if question.payload else 1 / 0
    )

    assert sorted(pause.thread_id for pause in desk.pending()) == good
    assert "1 thread(s) could not be listed" in Heartbeat.objects.get().error
