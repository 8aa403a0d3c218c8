"""/ops/, for operators. A bulk change is previewed by one request and made by a second."""

from collections import Counter
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.models import User
from reviews.payloads.text import counted
from reviews.views.given import one_of, signed_in, uuid_in
from reviews.workflow import access
from reviews.workflow.errors import Conflict, Refused, Unavailable
from reviews.workflow.health import health
from reviews.workflow.notifying import outlets, webhooks
from reviews.workflow.operating import calls, figures, ops, reminders
from reviews.workflow.operating.services import services

TITLES = {
    "in_doubt": "In doubt",
    "failed": "Failed",
    "slow": "Slow to deliver",
    "unanswerable": "Unanswerable",
    "stale": "Stale",
}
NOT_OUR_FORM = "That is not a request that this page sends. Reload it and try again."


class SkipForm(forms.Form):
    webhook = forms.CharField(strip=False)
    cursor = forms.IntegerField(min_value=0)


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    user = _operator(request)
    counts = {name: ops.count(user, name) for name in ops.LISTS}
    most_urgent = next((name for name, count in counts.items() if count), "stale")
    shown = one_of(counts, request.GET.get("show")) or most_urgent
    after = _id(request.GET["after"]) if request.GET.get("after") else None
    context = {
        "lists": [(name, TITLES[name], count) for name, count in counts.items()],
        "shown": shown,
        "title": TITLES[shown],
        "page": ops.page(user, shown, after),
        "health": health(),
        "services": services(user),
        "queue": figures.queue(),
        "verdicts": figures.verdicts(),
    }
    try:
        context["calls"] = calls.in_doubt(user)
    except Unavailable as error:
        context["calls_problem"] = str(error)
    return render(request, "ops/overview.html", context)


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    user, do = _operator(request), _what(request)
    ids = _ids(request, "listed" if "all" in request.POST else "pause")
    pauses = ops.chosen(user, ids)
    if not pauses:
        messages.warning(request, "Tick the pauses first.")
        return _back(request)
    endings = ops.endings(user, ids) if do == "end" else []
    context = {
        "do": do,
        "shown": _shown(request),
        "pauses": pauses,
        "endings": endings,
        "endable": sum(bool(ending.token) for ending in endings),
        "assignees": ops.assignees(pauses),
        "services": services(user),
    }
    return render(request, "ops/preview.html", context)


@require_POST
def confirm(request: HttpRequest) -> HttpResponse:
    user, do, ids = _operator(request), _what(request), _ids(request, "pause")
    if do == "remind":
        done, said = ops.Done(reminders.remind(user, ids), []), "Reminding people of {}."
    elif do == "reassign":
        done, said = ops.reassign(user, ids, request.POST.get("to", "")), "Reassigned {}."
    else:
        done = ops.end(user, {id: request.POST.get(f"token-{id}", "") for id in ids})
        said = "Queued {} for a worker to end."
    if done.count or not done.refusals:
        messages.success(request, said.format(counted(done.count, "thread" if do == "end" else "pause")))
    for refusal, count in Counter(done.refusals).items():
        messages.warning(request, f"{count} skipped. {refusal}")
    return _back(request)


@require_POST
def settle(request: HttpRequest, attempt: UUID) -> HttpResponse:
    user, ran = _operator(request), request.POST.get("ran")
    if ran not in ("yes", "no"):
        raise Refused("Say whether the call took effect.")
    try:
        call = calls.settle(user, attempt, ran=ran == "yes")
    except Conflict as error:
        messages.warning(request, str(error))
    else:
        next_time = "will not run again" if ran == "yes" else "will run"
        messages.success(request, f"Settled: {call.function} {next_time} when its thread is continued.")
    return _back(request)


@require_POST
def retry(request: HttpRequest) -> HttpResponse:
    outlets.retry_now(_operator(request))
    messages.success(request, "A worker will try again in a few seconds.")
    return _back(request)


@require_POST
def skip(request: HttpRequest) -> HttpResponse:
    user, form = _operator(request), SkipForm(request.POST)
    if not form.is_valid():
        raise Refused(NOT_OUR_FORM)
    webhooks.skip(user, form.cleaned_data["webhook"], form.cleaned_data["cursor"])
    messages.success(request, "The event was skipped, and the next will be sent in a few seconds.")
    return _back(request)


def _operator(request: HttpRequest) -> User:
    user = signed_in(request)
    access.require_operator(user)
    return user


def _what(request: HttpRequest) -> str:
    if (do := request.POST.get("do", "")) not in ("remind", "reassign", "end"):
        raise Refused(NOT_OUR_FORM)
    return do


def _ids(request: HttpRequest, name: str) -> set[UUID]:
    return set(map(_id, request.POST.getlist(name)))


def _id(text: str) -> UUID:
    if (id := uuid_in(text)) is None:
        raise Refused(NOT_OUR_FORM)
    return id


def _shown(request: HttpRequest) -> str:
    return one_of(TITLES, request.POST.get("show")) or ""


def _back(request: HttpRequest) -> HttpResponse:
    return redirect(reverse("ops", query={"show": shown} if (shown := _shown(request)) else None))
