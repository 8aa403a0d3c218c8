"""Signing in with a password, and choosing a new one through a link."""

from contextlib import suppress
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.views import LoginView
from allauth.core.ratelimit import consume_or_429
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console import errors
from reviews.models import User
from reviews.workflow.accounts import password_links, people
from reviews.workflow.accounts.password_tokens import PasswordTokens
from reviews.workflow.errors import Refused


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "That email address and password do not match.",
        "too_many_login_attempts": "Too many failed attempts. Wait five minutes, then try again.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_safe_url(self, url: str) -> bool:
        """Django refuses an address of over 2,048 characters, as the link to a thread can be."""
        return url.startswith("/threads/") or bool(super().is_safe_url(url))

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        return errors.page(request, 403, "An admin can let you back in.", "This account has been deactivated")

    def add_message(self, *arguments: Any, **options: Any) -> None:
        """The next page shows well enough that one has signed in or out."""


class SignIn(LoginView):  # type: ignore[misc]
    def get_context_data(self, **context: Any) -> dict[str, Any]:
        ours = {"provider": settings.ENV.provider, "is_demo": settings.DEMO}
        return {**super().get_context_data(**context), **ours}


class AddressForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "username", "autofocus": True}))


@login_not_required
def forgotten_password(request: HttpRequest) -> HttpResponse:
    """The reply is the same whether or not the address has an account."""
    form = AddressForm(request.POST or None)
    asked = bool(settings.ENV.email_url) and form.is_valid()
    if asked:
        email = form.cleaned_data["email"]
        if refusal := consume_or_429(request, action="reset_password", key=email.lower()):
            return refusal  # type: ignore[no-any-return]
        with suppress(Refused):
            password_links.mail(None, people.find(email))
    context = {"form": form, "asked": asked, "has_mail": bool(settings.ENV.email_url)}
    return render(request, "account/forgotten_password.html", context)


class ChoosePassword(PasswordResetConfirmView):
    template_name = "account/choose_password.html"
    token_generator = PasswordTokens()

    def get_user(self, uidb64: str) -> Any:
        person = super().get_user(uidb64)
        return person if isinstance(person, User) and person.is_active and person.may_have_password else None

    def form_valid(self, form: Any) -> HttpResponse:
        people.set_password(form.user, form.user, form.cleaned_data["new_password1"])
        messages.success(self.request, "Your password is set.")
        return redirect(settings.LOGIN_URL)
