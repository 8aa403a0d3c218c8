"""The desk around a pane: the queue, the counts and the banners. htmx asks for the pane alone."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django_htmx.http import push_url

from reviews.models import Pause, User
from reviews.views.desk.listing import SHOWS, Listing
from reviews.views.desk.rows import FIELDS, rows
from reviews.views.desk.standing import Standing
from reviews.views.given import signed_in, uuid_in
from reviews.workflow import access, history, queue
from reviews.workflow.health import Health, health
from reviews.workflow.operating import ops


@dataclass
class Frame:
    """Each part is read only if the template shows it."""

    user: User
    listing: Listing
    current: Pause | None
    done: str  # the pause that was decided just before

    shows = SHOWS

    @cached_property
    def page(self) -> queue.Page:
        return queue.page(self.user, self.listing.filters, self.listing.after, only=FIELDS)

    @cached_property
    def rows(self) -> str:
        return rows(self.user, self.page.pauses, self.listing, self.current)

    @property
    def next_page_url(self) -> str:
        return replace(self.listing, after=self.page.next).inbox_url if self.page.next else ""

    @cached_property
    def start_url(self) -> str:
        """Someone who has just run out of reviews is not sent round those that need another person."""
        first = next(iter(self.page.pauses), None)
        if first and self.done:
            first = queue.next_to_decide(self.user, self.listing.filters)
        return self.listing.review_url(first) if first else ""

    @cached_property
    def waiting(self) -> int:
        return queue.count(self.user, queue.Filters())

    @cached_property
    def stale(self) -> int:
        return ops.stale_count(self.user) if self.user.is_operator else 0

    @cached_property
    def health(self) -> Health:
        return health()

    @cached_property
    def returns(self) -> list[Pause]:
        return [pause for pause in history.returns(self.user) if pause != self.current]

    @cached_property
    def receipt(self) -> Standing | None:
        pause = access.find(self.user, uuid_in(self.done))
        return Standing(self.user, pause, self.listing) if pause else None

    @property
    def graphs(self) -> list[str]:
        return access.graphs(self.user)

    @property
    def actions(self) -> list[str]:
        """Suggestions only: a list of all would need a walk over every pause."""
        configured = (name for graph in self.graphs for name in settings.CONFIG.graphs[graph].actions)
        return sorted({*configured, *(pause.action for pause in self.page.pauses)} - {""})


def show(
    request: HttpRequest, template: str, current: Pause | None = None, status: int = 200, **context: object
) -> HttpResponse:
    listing, is_pane = Listing.of(request), wants_pane(request)
    frame = Frame(signed_in(request), listing, current, request.GET.get("done", ""))
    shell = "desk/pane.html" if is_pane else "desk/page.html"
    context |= {"frame": frame, "listing": listing, "shell": shell}
    # htmx swaps in no error response, and this pane explains its own.
    response = render(request, f"desk/{template}.html", context, status=200 if is_pane else status)
    patch_vary_headers(response, ["HX-Target"])
    if request.method == "POST":
        push_url(response, False)  # A form's address cannot be reloaded.
    return response


def wants_pane(request: HttpRequest) -> bool:
    return request.headers.get("HX-Target") == "review"
