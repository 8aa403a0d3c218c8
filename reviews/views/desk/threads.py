"""The review page: one pause of a thread, read from the live checkpoint."""

from django.db.models.expressions import RawSQL
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from reviews.models import Pause, Status, User
from reviews.models.pauses import OPEN
from reviews.runtime.checkpoints import Unreachable
from reviews.views.desk import frame
from reviews.views.desk.forms import AnswerForm, EditForm
from reviews.views.desk.listing import Listing
from reviews.views.desk.review import Review
from reviews.views.desk.timeline import Timeline
from reviews.views.given import signed_in, uuid_in
from reviews.workflow import access, queue
from reviews.workflow.watching import watch

_DELIVERING_LAST = RawSQL("status = %s", [Status.DELIVERING])


@require_safe
def thread(request: HttpRequest, thread_id: str | None = None) -> HttpResponse:
    user = signed_in(request)
    thread_id = request.GET.get("id", "") if thread_id is None else thread_id
    if not queue.is_storable(thread_id):
        return frame.show(request, "missing", status=404, thread_id=thread_id)
    outage = ""
    try:
        watch.refresh([thread_id])
    except Unreachable as error:
        outage = str(error)
    pause = _chosen(user, thread_id, request.GET.get("pause"))
    if pause is None:
        return frame.show(
            request, "missing", status=503 if outage else 404, thread_id=thread_id, outage=outage
        )
    review, view = Review(user, pause, Listing.of(request)), request.GET.get("view", "")
    # A tab or a button was pressed on a page that is out of date: show what changed before anything else.
    if request.GET.get("digest", pause.digest) != pause.digest:
        return show(
            request, review, outage=outage, refusal="This changed after you opened it. Review it again."
        )
    if view == "edit" and "edit" in review.offers and review.proposal and review.format:
        return frame.show(
            request, "edit", pause, review=review, form=EditForm(review.proposal, review.format)
        )
    allowed = {"raw": True, "sends": True, "state": review.may_see_state}
    allowed |= {"assign": review.may_assign, "end": review.may_end}
    return show(request, review, outage=outage, view=view if allowed.get(view) else "")


def show(
    request: HttpRequest,
    review: Review,
    *,
    outage: str = "",
    view: str = "",
    status: int = 200,
    **more: object,
) -> HttpResponse:
    proposal, pause = review.proposal, review.pause
    if proposal and review.format and "answer" in review.offers:
        more.setdefault("answer", AnswerForm(proposal, review.format))
    if proposal and view == "sends":
        signers = list(dict.fromkeys([*review.standing.signers, review.user.email]))
        more["sendings"] = proposal.sendings(pause.offers, signers)
    timeline = Timeline(review.user, pause, not outage, review.may_see_state)
    return frame.show(
        request, "review", pause, status, review=review, timeline=timeline, outage=outage, view=view, **more
    )


def _chosen(user: User, thread_id: str, wanted: str | None) -> Pause | None:
    """The pause that the link names, else the first that needs someone, else the last that did."""
    if (named := access.find(user, uuid_in(wanted))) and named.thread_id == thread_id:
        return named
    found = access.pauses(user).filter(thread_id=thread_id)
    waiting = found.filter(status__in=OPEN).order_by(_DELIVERING_LAST, "paused_at", "id")
    return waiting.first() or found.order_by("-changed_at").first()
