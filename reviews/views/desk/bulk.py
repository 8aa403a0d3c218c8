"""Deciding several pauses together: each payload first, then the result for each."""

from dataclasses import dataclass
from typing import get_args

from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods

from reviews.models import Pause, User
from reviews.templatetags.pausedesk import headline
from reviews.views.desk import frame
from reviews.views.desk.listing import Listing
from reviews.views.desk.review import Review
from reviews.views.given import one_of, signed_in, uuid_in
from reviews.workflow import access, bulk
from reviews.workflow.decide import require_decidable
from reviews.workflow.errors import Refused

MOST_BYTES = 300_000  # for one payload among many


@dataclass(frozen=True, slots=True)
class Item:
    """Without a `review`, the pause is left out for the reason in `no_approval`."""

    pause: Pause
    review: Review | None = None
    no_approval: str = ""
    no_reject: str = ""

    @property
    def heading(self) -> str:
        return self.review.heading if self.review else headline(self.pause)


@require_http_methods(["GET", "HEAD", "POST"])
def together(request: HttpRequest) -> HttpResponse:
    return _decide(request) if request.method == "POST" else _preview(request)


def _preview(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    wanted = [key for text in request.GET.getlist("pause") if (key := uuid_in(text))]
    if len(wanted) > bulk.MOST_PAUSES:
        raise Refused(f"Up to {bulk.MOST_PAUSES} pauses can be decided together. Select fewer.")
    found = access.pauses(user).filter(id__in=wanted).select_related("claimed_by").defer("search")
    sized = found.annotate(size=Length("content__data")).order_by("paused_at", "id")
    items = [_item(user, pause, pause.size or 0, Listing.of(request)) for pause in sized]
    approvable = sum(not item.no_approval for item in items)
    rejectable = sum(not item.no_reject for item in items)
    return frame.show(request, "bulk", items=items, approvable=approvable, rejectable=rejectable)


def _item(user: User, pause: Pause, size: int, listing: Listing) -> Item:
    try:
        require_decidable(user, pause, pause.digest)
        if size > MOST_BYTES:
            raise Refused("Its payload is too large to show among others. Decide it on its own page.")
        review = Review(user, pause, listing)
        if not (review.terms and review.proposal):
            raise Refused(review.unshown)
    except Refused as refusal:
        return Item(pause, None, str(refusal), str(refusal))
    no_approval = bulk.why_not(pause, review.terms, "approve") or review.why_limited
    return Item(pause, review, no_approval, bulk.why_not(pause, review.terms, "reject"))


def _decide(request: HttpRequest) -> HttpResponse:
    kind: bulk.BulkKind | None = one_of(get_args(bulk.BulkKind), request.POST.get("verdict"))
    if kind is None:
        raise Refused("Pauses can be approved or rejected together, and nothing else.")
    pairs = (item.partition(":") for item in request.POST.getlist("item"))
    digests = {key: digest for text, _, digest in pairs if (key := uuid_in(text))}
    notes = request.POST.get("notes", "")
    results = bulk.decide_all(signed_in(request), digests, kind, notes)
    recorded = sum(result.recorded is not None for result in results)
    return frame.show(request, "bulk_results", results=results, recorded=recorded, kind=kind)
