"""Probes for a supervisor or a load balancer. They are public, so they tell nothing more."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse


@login_not_required
def alive(request: HttpRequest) -> HttpResponse:
    """The process answers. An outage of the database is no reason to restart it."""
    return _plain("ok", 200)


@login_not_required
def ready(request: HttpRequest) -> HttpResponse:
    """Pausedesk's own tables can be read. An outage of the agents' database is shown on the pages."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error:
        return _plain("the database cannot be reached", 503)
    return _plain("ok", 200)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", "text/plain", status, headers={"Cache-Control": "no-store"})
