"""The audit log's pages."""

from urllib.parse import unquote

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_GET, require_http_methods, require_safe

from reviews.models import Role
from reviews.payloads.choices import KINDS
from reviews.payloads.diff import MISSING, same
from reviews.payloads.proposals import envelope_of
from reviews.views.given import number_in, signed_in
from reviews.workflow import access
from reviews.workflow.auditlog import erase, export, reading, story
from reviews.workflow.errors import Refused


@require_safe
def log(request: HttpRequest) -> HttpResponse:
    user, page, problem = signed_in(request), None, ""
    typed = {name: request.GET.get(name, "") for name in reading.Filters.model_fields}
    typed["thread_id"] = reading.thread_meant(
        user, typed["thread_id"] or unquote(request.GET.get("thread", ""))
    )
    try:
        page = reading.Listing(user, reading.filters_from(typed)).page(_cursor(request))
    except Refused as error:
        problem = str(error)
    kinds = sorted({*reading.known("kind"), typed["kind"]} - {""})
    context = {
        "page": page,
        "problem": problem,
        "typed": typed,
        "filters": urlencode({name: text for name, text in typed.items() if text}),
        # A text field drops line breaks, so such an id goes round as `thread`, percent-encoded.
        "fits_a_field": typed["thread_id"].isprintable(),
        "kinds": kinds,
        "graphs": access.graphs(user),
        "verdicts": KINDS,
        "head": reading.head() if user.role != Role.REVIEWER else None,
    }
    return render(request, "audit/log.html", context, status=422 if problem else 200)


@require_safe
def event(request: HttpRequest, seq: int) -> HttpResponse:
    told = story.story(signed_in(request), seq)
    has = {name: getattr(told, name) is not MISSING for name in ("seen", "resume")}
    has["envelope"] = envelope_of(told.seen) is not None
    has["answer"] = told.choice is not None and told.choice.answer is not MISSING
    has["diff"] = (
        told.before is not MISSING and told.after is not MISSING and not same(told.before, told.after)
    )
    facts = {name: fact for name, fact in told.event.facts.items() if name != "reason" and fact != ""}
    context = {"story": told, "event": told.event, "has": has, "facts": facts.items()}
    return render(request, "audit/event.html", context)


@require_GET
def download(request: HttpRequest, format: export.Format) -> HttpResponseBase:
    filters = reading.filters_from(request.GET.dict())
    listing = reading.Listing(signed_in(request), filters, newest_first=False)
    return export.response(listing, format, for_spreadsheet=format == "csv")


@require_http_methods(["GET", "POST"])
def erase_thread(request: HttpRequest) -> HttpResponse:
    """The thread is named in the address, because a form field would change the line ends in its id."""
    user, thread_id = signed_in(request), request.GET.get("thread_id", "")
    if request.method == "GET":
        return render(
            request, "audit/erase.html", {"thread_id": thread_id, "found": erase.erasable(user, thread_id)}
        )
    erase.erase(user, thread_id)
    messages.success(request, "The thread’s payloads are erased.")
    return redirect(f"/audit/?{urlencode({'thread_id': thread_id})}")


def _cursor(request: HttpRequest) -> int | None:
    text = request.GET.get("before", "")
    if (cursor := number_in(text)) is None and text:
        raise Refused("That page of the log does not exist. Start from the newest events.")
    return cursor
