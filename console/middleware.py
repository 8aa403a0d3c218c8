"""What holds for every request."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from console import errors, health
from reviews.workflow.errors import Refused

Handler = Callable[[HttpRequest], HttpResponseBase]

PROBES = {"/healthz": health.alive, "/readyz": health.ready}
SIGN_IN_BODY_LIMIT = 64 * 1024
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def front_door(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # Probes come by address and over plain HTTP, so they pass no check of host or scheme.
        if probe := PROBES.get(request.path):
            return probe(request)
        if settings.ENV.proxy_count:
            # Whatever Host the proxy sends, redirects and callbacks use the public one.
            request.META["HTTP_HOST"] = urlsplit(settings.ENV.base_url).netloc
        is_sign_in = request.path.startswith("/accounts/")
        limit = SIGN_IN_BODY_LIMIT if is_sign_in else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        length = request.META.get("CONTENT_LENGTH", "")
        if length.isdecimal() and int(length) > limit:
            return errors.too_large(request, limit)
        return get_response(request)

    return middleware


def page_headers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        # Browsers hold a form's redirects to form-action too, and one leads to the identity provider.
        leaves = settings.ENV.oidc_issuer and request.path.startswith("/accounts/")
        response.setdefault("Content-Security-Policy", POLICY if leaves else f"{POLICY}; form-action 'self'")
        # Pages hold payloads, which must not stay on a shared computer's disk.
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: object) -> Any:
        # After a fragment or a form, sign-in leads back to the page that it was on.
        if request.headers.get("HX-Request"):
            return HttpResponseClientRedirect(_sign_in_url(_path(request.headers.get("HX-Current-URL", ""))))
        if request.method == "POST":
            return HttpResponseRedirect(_sign_in_url(_path(request.headers.get("Referer", ""))))
        # The address as it was sent: decoding it loses the difference between / and %2F in a thread id.
        return HttpResponseRedirect(_sign_in_url(request.META.get("REQUEST_URI") or request.get_full_path()))


class Refusals(MiddlewareMixin):
    """A refusal or an outage that a view lets through becomes a page with its reason."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Refused):
            return errors.page(request, exception.status, str(exception))
        if isinstance(exception, errors.OUTAGES):
            return errors.outage(request)
        return None


def _sign_in_url(destination: str) -> str:
    return f"{settings.LOGIN_URL}?{urlencode({'next': destination}, safe='/')}"


def _path(url: str) -> str:
    return re.sub(r"^https?://[^/]*", "", url) or "/"
