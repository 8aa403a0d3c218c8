"""Single sign-on. allauth speaks OpenID Connect; `identities.sign_on` decides who that is here."""

import logging
from collections.abc import Mapping
from typing import Any, NoReturn

from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from console import errors
from reviews.models import Role
from reviews.workflow.accounts import identities
from reviews.workflow.errors import Forbidden, Refused

logger = logging.getLogger(__name__)

FAILED = "You are not signed in"


class SingleSignOn(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        try:
            person = identities.sign_on(identity(sociallogin.account.extra_data))
        except Refused as error:
            raise ImmediateHttpResponse(errors.page(request, 403, str(error), FAILED)) from None
        destination = sociallogin.get_redirect_url(request)
        raise ImmediateHttpResponse(perform_login(request, person, "none", redirect_url=destination))

    def on_authentication_error(self, request: HttpRequest, *arguments: Any, **details: Any) -> NoReturn:
        logger.warning("Single sign-on failed.", exc_info=details.get("exception"))
        message = "Single sign-on was cancelled, took too long or was refused by the provider. Try again."
        raise ImmediateHttpResponse(errors.page(request, 403, message, FAILED))


@login_not_required
@require_POST
def begin(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        return _views().login(request, provider_id)  # type: ignore[no-any-return]
    except OSError:
        logger.exception("The identity provider cannot be reached. Check PAUSEDESK_OIDC_ISSUER.")
        return errors.page(request, 502, "The identity provider cannot be reached. Try again later.", FAILED)


@login_not_required
def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _views().callback(request, provider_id)  # type: ignore[no-any-return]


def _views() -> Any:
    if not settings.ENV.oidc_issuer:
        raise Http404
    from allauth.socialaccount.providers.openid_connect import views

    return views


def identity(answers: Mapping[str, Mapping[str, Any]]) -> identities.Identity:
    """Read the ID token and the userinfo reply, between which providers spread their claims."""
    env, token, userinfo = settings.ENV, answers.get("id_token", {}), answers.get("userinfo", {})
    if not token.get("sub") or userinfo.get("sub", token["sub"]) != token["sub"]:
        raise Forbidden("The identity provider's answers do not name one person.")
    claims = {**token, **userinfo}
    # An address counts as verified only on the word of an answer that gives that same address.
    said = [
        str(part["email_verified"]).lower()
        for part in (token, userinfo)
        if "email_verified" in part and part.get("email") == claims.get("email")
    ]
    return identities.Identity(
        issuer=token["iss"],
        subject=str(token["sub"]),
        email=str(claims.get("email", "")),
        email_verified=set(said) == {"true"} if said else env.oidc_trust_email,
        groups=_words(claims, env.oidc_groups_claim) if env.oidc_groups_claim else None,
        role=_role(_words(claims, env.oidc_role_claim)) if env.oidc_role_claim else None,
    )


def _words(claims: Mapping[str, Any], name: str) -> list[str]:
    """A claim's strings. Its name may hold dots, or lead through objects as realm_access.roles does."""
    value: Any = claims
    for key in [name] if name in claims else name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    words = value if isinstance(value, list) else [value]
    return [word for word in words if isinstance(word, str) and word and word.isprintable()]


def _role(words: list[str]) -> Role:
    for role in reversed(Role):
        if role in map(str.lower, words):
            return role
    raise Forbidden("Your identity provider gives you no role in Pausedesk.")
