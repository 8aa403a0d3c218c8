"""Error pages. The API gets the same sentence as JSON."""

import logging
import sys

import psycopg
from django.core.exceptions import DisallowedHost, TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)

OUTAGES = (OperationalError, InterfaceError, psycopg.OperationalError)
HEADINGS = {
    403: "You can’t do that here",
    404: "There is nothing at this address",
    409: "This has changed",
    413: "That is too large",
    429: "Too many attempts",
    500: "Something went wrong",
    503: "Pausedesk is unavailable for now",
}


def page(request: HttpRequest, status: int, message: str, heading: str = "") -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    heading = heading or HEADINGS.get(status, "That request was refused")
    # Rendered without the request, so that it reads no session and works with no database.
    html = render_to_string("error.html", {"status": status, "heading": heading, "message": message})
    return HttpResponse(html, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return page(request, 400, "This site has another address. To serve it here, set PAUSEDESK_BASE_URL.")
    if isinstance(exception, TooManyFieldsSent):
        return page(request, 400, "The form has too many fields. Edit the payload as JSON instead.")
    return page(request, 400, "The request could not be read, and nothing was changed.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return page(request, 403, str(exception) or "Your role does not allow this. An admin can change it.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return page(request, 404, "The link may be incomplete, or lead to something that you do not review.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "Nothing was changed. Go back, reload the page and try again. Cookies must be allowed."
    if reason.startswith("Origin checking failed"):
        message = "Nothing was changed. The form came from an address other than PAUSEDESK_BASE_URL."
    return page(request, 403, message, "That form could not be accepted")


def too_large(request: HttpRequest, limit: int) -> HttpResponse:
    return page(request, 413, f"A request here can hold up to {limit:,} bytes. Nothing was changed.")


def too_many(request: HttpRequest) -> HttpResponse:
    return page(request, 429, "Wait a few minutes, then try again.")


def outage(request: HttpRequest) -> HttpResponse:
    logger.warning("The database cannot be reached.")
    message = "The database cannot be reached. Pauses keep waiting, and recorded verdicts are safe."
    response = page(request, 503, f"{message} Try again in a moment.")
    response["Retry-After"] = "5"
    # The cause is logged above; Django would add a line for each poll of each open page.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    # An outage met in a middleware, as when a session is read, arrives here.
    if isinstance(sys.exception(), OUTAGES):
        return outage(request)
    return page(
        request, 500, "The fault is in Pausedesk’s log. Check what was recorded before you try again."
    )
