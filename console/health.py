"""Probes for a supervisor or a load balancer. They are public, so they tell nothing more."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse

from reviews.workflow import release


@login_not_required
def alive(request: HttpRequest) -> HttpResponse:
    """The process answers. An outage of the database is no reason to restart it."""
    return _plain("ok", 200)


@login_not_required
def ready(request: HttpRequest) -> HttpResponse:
    """Pausedesk's own tables can be read. An outage of the agents' database is shown on the pages."""
    try:
        release.require_current()
    except release.Outdated:
        return _plain("a newer release has migrated the database", 503)
    except Error:
        return _plain("the database cannot be reached", 503)
    return _plain("ok", 200)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", "text/plain", status, headers={"Cache-Control": "no-store"})
