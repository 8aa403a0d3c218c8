"""The inbox, and the parts of the desk that keep themselves up to date."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from reviews.views.desk import frame
from reviews.views.desk.listing import Listing
from reviews.views.desk.standing import Standing
from reviews.views.given import signed_in, uuid_in
from reviews.workflow import access


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    return frame.show(request, "inbox")


@require_safe
def live(request: HttpRequest) -> HttpResponse:
    """Everything but the payload, which is never swapped under its reader."""
    user = signed_in(request)
    pause = access.find(user, uuid_in(request.GET.get("pause")))
    standing = Standing(user, pause, Listing.of(request), request.GET.get("seen", "")) if pause else None
    return frame.show(request, "live", pause, standing=standing, on_inbox="inbox" in request.GET)
