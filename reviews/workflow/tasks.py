"""Procrastinate's tasks. Each says what happens when it runs twice, as any may after a crash."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import django.db
import psycopg
from django.conf import settings
from procrastinate import Blueprint, JobContext

from reviews.workflow.auditlog import search
from reviews.workflow.delivering.dispatch import Dispatcher
from reviews.workflow.notifying import mail, webhooks
from reviews.workflow.operating import cleanup, sweep

blueprint = Blueprint()
STALLED_AFTER = 15  # seconds without a heartbeat from the job's worker
EVERY_TWO_SECONDS = "* * * * * */2"


@blueprint.task(name="deliver", pass_context=True)
def deliver(context: JobContext, thread_id: str) -> None:
    """Twice: the second finds the thread locked, or its deliveries finished."""
    dispatcher: Dispatcher = context.additional_context["dispatcher"]
    dispatcher.start(thread_id)


@blueprint.periodic(cron="* * * * * */10")
@blueprint.task(name="retry_stalled_jobs", pass_context=True)
async def retry_stalled_jobs(context: JobContext, timestamp: int) -> None:
    """A killed worker leaves its jobs marked as running. Twice: the second finds none."""
    manager = context.app.job_manager
    for job in await manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_AFTER):
        await manager.retry_job(job)


@blueprint.periodic(cron=EVERY_TWO_SECONDS)
@blueprint.task(name="sweep", pass_context=True)
def sweep_on_timer(context: JobContext, timestamp: int) -> None:
    """Twice: the second finds the pauses marked as reminded or spared, or their threads being ended."""
    _alone(context, "sweep", sweep.on_timer)


@blueprint.periodic(cron=EVERY_TWO_SECONDS)
@blueprint.task(name="notify", pass_context=True)
def notify(context: JobContext, timestamp: int) -> None:
    """Twice: the second skips what the first is sending, and finds the cursors past what it has sent."""
    _alone(context, "mail", mail.send)
    for name in settings.CONFIG.webhooks:
        _alone(context, f"webhook {name}", partial(webhooks.send, name))


@blueprint.periodic(cron="* * * * * */10")
@blueprint.task(name="index_events", pass_context=True)
def index_events(context: JobContext, timestamp: int) -> None:
    """Twice: the second starts after the last event that the first indexed."""
    _alone(context, "index", search.on_timer)


@blueprint.periodic(cron="*/10 * * * *")
@blueprint.task(name="clean_up_jobs", pass_context=True)
async def clean_up_jobs(context: JobContext, timestamp: int) -> None:
    """Twice: the second finds nothing to delete."""
    await context.app.job_manager.delete_old_jobs(
        cleanup.KEEP_FAILED_JOBS, include_failed=True, include_cancelled=True, include_aborted=True
    )


@blueprint.periodic(cron="*/10 * * * *")
@blueprint.task(name="clean_up_tables")
def clean_up_tables(timestamp: int) -> None:
    """Twice: the second finds nothing to delete."""
    with suppress(django.db.OperationalError):
        cleanup.clean_up()


def _alone(context: JobContext, name: str, work: Callable[[Callable[[], bool]], None]) -> None:
    """Work in one worker at a time, or not at all: the next tick comes soon, as it does after an outage."""
    dispatcher: Dispatcher = context.additional_context["dispatcher"]
    courier = dispatcher.courier
    lock = f"\0{name}"  # no thread id can hold a NUL
    with suppress(django.db.OperationalError, psycopg.OperationalError), courier.locks.hold(lock) as held:
        if held:
            work(lambda: courier.locks.is_held(lock) and not courier.runners.draining)
