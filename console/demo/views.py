"""/demo/: what the agents did, the mails that were sent, more work, and the sample people."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.utils.html import format_html
from django.views.decorators.http import require_GET, require_POST

from console import errors
from console.demo import catalog, records
from console.demo.launcher import launcher
from reviews.views.given import number_in
from reviews.workflow.accounts import people
from reviews.workflow.errors import Forbidden, NotFound
from reviews.workflow.links import thread_path

View = Callable[..., HttpResponse]


def only_in_the_demo(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: str) -> HttpResponse:
        if not settings.DEMO:
            raise Http404
        return view(request, **arguments)

    return checked


@only_in_the_demo
@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    effects = records.effects(_before(request))
    context = {
        "people": catalog.PEOPLE.values(),
        "work": catalog.available(settings.CONFIG).values(),
        "batch": catalog.BATCH_PAUSES,
        "lacks_langchain": "support" not in settings.CONFIG.graphs,
    }
    return _listing(request, "demo/overview.html", effects, context)


@only_in_the_demo
@require_GET
def mails(request: HttpRequest) -> HttpResponse:
    found = [
        replace(mail, body=mail.body.replace(mail.origin, settings.ENV.base_url))
        for mail in records.mails(_before(request))
    ]
    return _listing(request, "demo/mails.html", found, {})


@only_in_the_demo
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    order = request.POST.get("work", "")
    if order != catalog.BATCH and order not in catalog.available(settings.CONFIG):
        raise NotFound("The demo has no such work.")
    try:
        first, *others = launcher.start(order)
    except OSError as error:
        return errors.page(request, 503, str(error))
    if others:
        news = format_html('{} more pauses are waiting. <a href="/">Open the inbox</a>', catalog.BATCH_PAUSES)
    else:
        news = format_html('{} has paused. <a href="{}">Review it</a>', first, thread_path(first))
    messages.success(request, news)
    return redirect("demo")


@only_in_the_demo
@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    _sign_in(request, request.POST.get("name", ""))
    return redirect("demo")


@login_not_required
@only_in_the_demo
@require_GET
def enter(request: HttpRequest, key: str, name: str) -> HttpResponse:
    if not constant_time_compare(key, settings.DEMO_KEY):
        advice = "Each run of the demo has its own link. Use the one in its terminal."
        return errors.page(request, 403, advice, "This link no longer works")
    _sign_in(request, name)
    return redirect("/")


def _sign_in(request: HttpRequest, name: str) -> None:
    if name not in catalog.PEOPLE:
        raise NotFound(f"The sample people are {', '.join(catalog.PEOPLE)}.")
    person = people.find(catalog.PEOPLE[name].email)
    if not person.is_active:
        raise Forbidden(f"{person.email} has been deactivated. An admin can undo that.")
    auth.login(request, person)


def _before(request: HttpRequest) -> int | None:
    return number_in(request.GET.get("before", ""))


def _listing(
    request: HttpRequest,
    template: str,
    rows: Sequence[records.Effect | records.Mail],
    context: dict[str, Any],
) -> HttpResponse:
    """The page polls with the newest row that it shows, and is left alone until there is a newer one."""
    newest = str(rows[0].id if rows else 0)
    if request.GET.get("seen") == newest:
        return HttpResponse(status=204)
    older = rows[records.PAGE - 1].id if len(rows) > records.PAGE else None
    page = {"rows": rows[: records.PAGE], "newest": newest, "older": older, "before": _before(request)}
    return render(request, template, context | page)


urlpatterns = [
    path("", overview, name="demo"),
    path("mails/", mails, name="demo_mails"),
    path("start/", start, name="demo_start"),
    path("switch/", switch, name="demo_switch"),
    path("enter/<key>/<name>/", enter, name="demo_enter"),
]
