"""The forms that change a pause: a verdict, a claim, and an operator's order."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import push_url, reswap

from reviews.models import Delivery
from reviews.payloads.choices import KINDS, Choice
from reviews.payloads.values import Invalid
from reviews.views.desk import frame, threads
from reviews.views.desk.forms import AnswerForm, EditForm
from reviews.views.desk.listing import Listing
from reviews.views.desk.proposal import Proposal
from reviews.views.desk.review import Review
from reviews.views.desk.standing import Standing
from reviews.views.given import one_of, signed_in
from reviews.workflow import access, claims
from reviews.workflow.decide import decide, require_decidable
from reviews.workflow.errors import BadVerdict, Refused
from reviews.workflow.operating import recover


@require_POST
def verdict(request: HttpRequest, pause_id: UUID) -> HttpResponse:
    user, kind = signed_in(request), one_of(KINDS, request.POST.get("verdict"))
    pause = access.pause(user, pause_id)
    try:
        require_decidable(user, pause, request.POST.get("digest", ""))
        if kind in ("approve", "reject"):
            return _record(request, pause_id, Choice(kind, request.POST.get("notes", "")))
        review = Review(user, pause, Listing.of(request))
        if kind not in review.offers | set(pause.offers):
            hint = review.format.edit_hint if review.format and kind == "edit" else ""
            raise Refused(f"That verdict is not on offer here. {pause.problem or hint}".strip())
        if not (review.proposal and review.format):
            raise Refused(review.unshown or pause.problem)
        if kind == "answer":
            return _answer(request, review, AnswerForm(review.proposal, review.format, request.POST.dict()))
        return _edit(request, review, EditForm(review.proposal, review.format, request.POST.dict()))
    except Refused as refusal:
        return _refused(request, pause_id, refusal)


@require_POST
def claim(request: HttpRequest, pause_id: UUID) -> HttpResponse:
    user, wish = signed_in(request), request.POST.get("claim")
    try:
        if wish == "release":
            pause = claims.release(user, pause_id)
        elif wish == "assign":
            pause = claims.assign(user, pause_id, request.POST.get("to", ""))
        else:
            pause = claims.claim(user, pause_id, take_over=wish == "take")
    except Refused as refusal:
        return _refused(request, pause_id, refusal)
    if frame.wants_pane(request) and wish != "assign":
        return _standing(request, pause_id)
    return HttpResponseRedirect(Listing.of(request).review_url(pause))


@require_POST
def order(request: HttpRequest, pause_id: UUID) -> HttpResponse:
    user, task = signed_in(request), one_of(Delivery.Task, request.POST.get("task"))
    access.require_operator(user)
    try:
        if task is None:
            raise Refused("Choose one of the remedies on the page.")
        pause = recover.recover(user, pause_id, task, request.POST.get("token", ""))
    except Refused as refusal:
        return _refused(request, pause_id, refusal)
    return HttpResponseRedirect(Listing.of(request).review_url(pause))


def _record(request: HttpRequest, pause_id: UUID, choice: Choice) -> HttpResponse:
    recorded = decide(signed_in(request), pause_id, request.POST.get("digest", ""), choice)
    return HttpResponseRedirect(Listing.of(request).following(signed_in(request), recorded.pause))


def _answer(request: HttpRequest, review: Review, form: AnswerForm) -> HttpResponse:
    try:
        if choice := form.choice():
            return _record(request, review.pause.id, choice)
    except (Invalid, BadVerdict) as error:
        form.refuse(str(error), error.path)
    return threads.show(request, review, status=422, answer=form)


def _edit(request: HttpRequest, review: Review, form: EditForm) -> HttpResponse:
    """An edit is posted twice: to see its differences, and then to confirm them."""
    step = request.POST.get("step")
    try:
        if step != "back" and (choice := form.choice()):
            if step == "confirm":
                return _record(request, review.pause.id, choice)
            return _confirmation(request, review, form, form.format.check(choice))
    except (Invalid, BadVerdict) as error:
        form.refuse(str(error), error.path)
    return frame.show(request, "edit", review.pause, 422 if form.errors else 200, review=review, form=form)


def _confirmation(request: HttpRequest, review: Review, form: EditForm, choice: Choice) -> HttpResponse:
    edited = Proposal(form.proposal.terms, choice)
    context = {"edited": edited, "needed": edited.terms.signatures_needed(choice), "form": form}
    context["sending"] = edited.sending(edited.button, choice, [review.user.email])
    return frame.show(request, "confirm", review.pause, 200, review=review, **context)


def _refused(request: HttpRequest, pause_id: UUID, refusal: Refused) -> HttpResponse:
    """With scripts, the page stays as it is under the reason. Without, what was typed is handed back."""
    if frame.wants_pane(request):
        return _standing(request, pause_id, str(refusal))
    review = Review(signed_in(request), access.pause(signed_in(request), pause_id), Listing.of(request))
    names = (
        name for name in request.POST if name.startswith(("f-", "notes", "answer")) or name.endswith("-text")
    )
    typed = [text for name in names if (text := str(request.POST[name])).strip()]
    return threads.show(request, review, status=refusal.status, refusal=str(refusal), typed=typed)


def _standing(request: HttpRequest, pause_id: UUID, refusal: str = "") -> HttpResponse:
    user = signed_in(request)
    standing = Standing(user, access.pause(user, pause_id), Listing.of(request), request.POST.get("seen", ""))
    response = render(request, "desk/refusal.html", {"standing": standing, "refusal": refusal})
    return push_url(reswap(response, "none"), False)
