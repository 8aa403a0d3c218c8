"""What mail and webhooks share: following the audit log, waiting out a burst, and backing off."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from reviews.models import Outlet, Pause, User
from reviews.models.pauses import TO_REMIND
from reviews.payloads.text import one_line
from reviews.workflow import access, contents
from reviews.workflow.errors import Refused
from reviews.workflow.health import health
from reviews.workflow.links import thread_path
from reviews.workflow.terms import terms_of

logger = logging.getLogger(__name__)

QUIET = timedelta(seconds=2.5)  # a burst is over when nothing has come for this long
LONGEST_HOLD = timedelta(seconds=30)
LONGEST_BACKOFF = 600  # seconds


def is_catching_up() -> bool:
    """Whether an import, or the reminders that follow one, would spill into a second digest."""
    overdue = Pause.objects.filter(TO_REMIND, stale_at__lt=timezone.now() - LONGEST_HOLD)
    return bool(health().importing) or overdue.exists()


def is_still_arriving(first: datetime, last: datetime) -> bool:
    now = timezone.now()
    return abs(now - last) < QUIET and now - first < LONGEST_HOLD


def is_overtaken(outlet: Outlet) -> bool:
    """A lock that was lost and taken back says nothing of what another worker sent in between."""
    return not Outlet.objects.filter(id=outlet.id, cursor=outlet.cursor).exists()


def sent(outlet: Outlet, cursor: int, **more: datetime) -> None:
    news = {"cursor": cursor, "sent_at": timezone.now(), "failures": 0, "error": "", **more}
    Outlet.objects.filter(id=outlet.id, cursor__lt=cursor).update(**news)
    outlet.cursor, outlet.failures = cursor, 0


def failed(outlet: Outlet, error: str) -> None:
    """The cursor stays, so nothing is lost however long the outage lasts."""
    failures = outlet.failures + 1
    due_at = timezone.now() + timedelta(seconds=min(2 ** min(failures, 20), LONGEST_BACKOFF))
    Outlet.objects.filter(id=outlet.id).update(failures=failures, error=one_line(error, 300), due_at=due_at)
    what = f"The webhook {outlet.webhook}" if outlet.webhook else "A mail"
    logger.warning("%s failed, and will be tried again.", what, extra={"failures": failures})


def retry_now(user: User) -> None:
    access.require_operator(user)
    Outlet.objects.filter(failures__gt=0).update(due_at=timezone.now())


def summary(pause: Pause) -> str:
    """The sentence that may leave Pausedesk. It has payload values only where config allows them."""
    graph = settings.CONFIG.graphs.get(pause.graph)
    if graph and graph.notify_values and not contents.is_encrypted():
        return pause.preview
    try:
        return terms_of(pause).wording(values=False).preview
    except Refused:  # erased, or unreadable without its key
        return f"The agent paused at {one_line(pause.action or pause.node, 80)}."


def link(pause: Pause) -> str:
    return f"{settings.ENV.base_url}{thread_path(pause.thread_id, pause.id)}"
