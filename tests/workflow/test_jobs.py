"""A verdict, its event and its job stand or fall together, and neither a dead job nor the sweep loses it."""

import asyncio
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection

from reviews.models import Delivery, Pause, Verdict
from reviews.workflow import tasks, worker
from reviews.workflow.delivering import deliveries
from reviews.workflow.errors import Conflict
from reviews.workflow.operating import sweep
from tests.support.desk import WIRE


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


@pytest.fixture
def desk(desk):
    sql("WITH gone AS (DELETE FROM procrastinate_jobs) SELECT 1")
    return desk


def job_statuses():
    return sorted(status for (status,) in sql("SELECT status FROM procrastinate_jobs"))


def test_a_verdict_that_is_rolled_back_leaves_no_job(desk, monkeypatch):
    pause = desk.pause()
    with monkeypatch.context() as patch:
        patch.setattr("reviews.workflow.audit.append", lambda events: events and 1 / 0)
        with pytest.raises(ZeroDivisionError):
            desk.decide(pause)

    assert (job_statuses(), Verdict.objects.count(), Delivery.objects.count()) == ([], 0, 0)
    desk.decide(pause)
    assert job_statuses() == ["todo"]


def test_a_job_that_died_with_its_worker_is_queued_again_and_delivers_once(desk):
    desk.decide(pause := desk.pause())
    sql(
        "WITH dead AS (INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now() - interval '1 hour')"
        " RETURNING id) UPDATE procrastinate_jobs SET status = 'doing', worker_id = dead.id"
        " FROM dead RETURNING 1"
    )
    Pause.objects.update(retry_at=pause.paused_at)
    deliveries.wake_overdue([])
    assert job_statuses() == ["doing", "todo"]

    async def retry_stalled():
        async with worker._app().open_async() as app:
            await tasks.retry_stalled_jobs.func(SimpleNamespace(app=app), 0)

    asyncio.run(retry_stalled())
    assert job_statuses() == ["todo", "todo"]
    for _ in range(2):
        desk.courier.deliver(pause.thread_id)
    assert desk.notes("effect") == [WIRE]


def test_of_a_verdict_and_the_sweep_exactly_one_wins(desk):
    def end_stale():
        try:
            sweep.sweep("otto@example.com", timedelta(0), end=True)
        finally:
            connection.close()

    for lead in (0, 0.01, 0.02, 0.04, 0.08):
        pause, sweeper = desk.pause(), threading.Thread(target=end_stale)
        sweeper.start()
        sweeper.join(lead)
        try:
            desk.decide(pause)
            wanted = ("delivered", [WIRE])
        except Conflict:
            wanted = ("ended", [])
        sweeper.join()
        desk.deliver()

        assert (Pause.objects.get(id=pause.id).status, desk.notes("effect", pause.thread_id)) == wanted
