"""Procrastinate's tasks. Each says what happens when it runs twice, as any may after a crash."""

from procrastinate import Blueprint, JobContext

from reviews.workflow.deliver import Courier

blueprint = Blueprint()
STALLED_AFTER = 15  # seconds without a heartbeat from the job's worker


@blueprint.task(name="deliver", pass_context=True)
def deliver(context: JobContext, thread_id: str) -> None:
    """Twice: the second finds the thread locked, or its deliveries finished."""
    courier: Courier = context.additional_context["courier"]
    courier.deliver(thread_id)


@blueprint.periodic(cron="* * * * * */10")
@blueprint.task(name="retry_stalled_jobs", pass_context=True)
async def retry_stalled_jobs(context: JobContext, timestamp: int) -> None:
    """A killed worker leaves its jobs marked as running. Twice: the second finds none."""
    manager = context.app.job_manager
    for job in await manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_AFTER):
        await manager.retry_job(job)
