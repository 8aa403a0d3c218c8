"""/people/ for admins, and /account/ for everyone. A form names what it wants done in `do`."""

from typing import Any, cast

from allauth.core.ratelimit import consume_or_429
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from reviews.models import Role, User
from reviews.views.given import signed_in, typed_line
from reviews.workflow import access
from reviews.workflow.accounts import password_links, people, tokens
from reviews.workflow.errors import Refused

page_or_form = require_http_methods(["GET", "HEAD", "POST"])


class AccessForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.REVIEWER)
    groups = forms.CharField(required=False)

    def clean_groups(self) -> list[str]:
        # A name from an identity provider may hold commas, so the ones they have are taken out whole.
        typed, held = self.cleaned_data["groups"], self.initial.get("held", [])
        whole = [name for name in {*held, *people.known_groups()} if "," in name and name in typed]
        for name in whole:
            typed = typed.replace(name, "")
        try:
            return [*whole, *people.group_names([typed])]
        except Refused as error:
            raise forms.ValidationError(str(error)) from None


class NewPersonForm(AccessForm):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "off"}))


@page_or_form
def everyone(request: HttpRequest) -> HttpResponse:
    admin = _admin(request)
    form = NewPersonForm(request.POST or None)
    if form.is_valid():
        try:
            added = people.add(admin, **form.cleaned_data)
        except Refused as error:
            form.add_error("email", str(error))
        else:
            messages.success(request, f"{added.email} was added.")
            return redirect("person", added.id)
    search = typed_line(request.GET.get("q", ""))
    found = User.objects.filter(
        Q(email__icontains=search) | Q(groups__contains=[search]) | Q(role=search.lower())
    )
    page = Paginator(found.order_by("-is_active", "email"), 100).get_page(request.GET.get("page"))
    return _page(request, "people/everyone.html", form, people=page, search=search)


@page_or_form
def person(request: HttpRequest, person_id: int) -> HttpResponse:
    admin, person = _admin(request), get_object_or_404(User, id=person_id)
    do, shown = request.POST.get("do"), {}
    initial = {"role": person.role, "groups": ", ".join(person.groups), "held": person.groups}
    form = AccessForm(request.POST if do == "change" else None, initial=initial)
    try:
        if do == "change" and form.is_valid():
            people.change(admin, person, **form.cleaned_data)
            messages.success(request, f"The role and groups of {person.email} were saved.")
            return redirect("account" if person == admin and not person.is_admin else request.path)
        if do in ("deactivate", "reactivate"):
            (people.deactivate if do == "deactivate" else people.reactivate)(admin, person)
            return redirect(request.path)
        if do == "mail_link":
            password_links.mail(admin, person)
            messages.success(request, f"A password link was mailed to {person.email}.")
            return redirect(request.path)
        if do == "show_link":
            shown["link"] = password_links.show(admin, person)
        shown["secret"] = _tokens(request, admin, person)
    except Refused as error:
        messages.error(request, str(error))
        return _page(request, "people/person.html", form, error.status, person=person)
    return _page(request, "people/person.html", form, 200, person=person, **shown)


@page_or_form
def account(request: HttpRequest) -> HttpResponse:
    me, do = signed_in(request), request.POST.get("do")
    form = PasswordChangeForm(me, request.POST if do == "password" else None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if do == "mail":
        people.set_mail(me, "wants_mail" in request.POST)
        messages.success(request, f"Mail is turned {'on' if me.wants_mail else 'off'}.")
        return redirect("account")
    if do == "password" and (refusal := consume_or_429(request, action="change_password")):
        return cast(HttpResponse, refusal)
    if form.is_valid():
        people.set_password(me, me, form.cleaned_data["new_password1"])
        update_session_auth_hash(request, me)
        messages.success(request, "Your password was changed, and your other sessions were ended.")
        return redirect("account")
    return _page(request, "people/account.html", form, person=me, secret=_tokens(request, me, me))


def _tokens(request: HttpRequest, actor: User, person: User) -> str:
    """Create or revoke a token if asked. A new one is shown in this reply, and so is stored nowhere."""
    if request.POST.get("do") == "token":
        return tokens.create(actor, person, request.POST.get("name", ""))
    if prefix := typed_line(request.POST.get("revoke", "")):
        for token in person.tokens.filter(prefix=prefix):
            tokens.revoke(actor, token)
            messages.success(request, f"The token {token.prefix}… was revoked.")
    return ""


def _admin(request: HttpRequest) -> User:
    user = signed_in(request)
    access.require_admin(user)
    return user


def _page(
    request: HttpRequest, name: str, form: forms.Form, status: int = 200, **context: Any
) -> HttpResponse:
    if person := context.get("person"):
        context["tokens"] = person.tokens.filter(revoked_at=None).order_by("-id")
        context["may_show_link"] = password_links.may_show(person)
    context |= {
        "form": form,
        "known_groups": people.known_groups(),
        "has_mail": bool(settings.ENV.email_url),
        "provider": settings.ENV.provider,
        "provider_decides": settings.ENV.oidc_groups_claim or settings.ENV.oidc_role_claim,
    }
    return render(request, name, context, status=422 if form.errors else status)
