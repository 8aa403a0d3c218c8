"""The one function that sends HTTP requests."""

from collections.abc import Mapping
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

TIMEOUT = 10  # seconds


class NotAccepted(Exception):
    """Its message quotes neither the address, which may be a secret, nor the reply."""


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: object) -> None:
        return None


def post(url: str, body: bytes, headers: Mapping[str, str]) -> None:
    request = Request(url, body, {"Content-Type": "application/json", "User-Agent": "Pausedesk", **headers})
    try:
        build_opener(_NoRedirects).open(request, timeout=TIMEOUT).close()
    except HTTPError as error:
        error.close()
        hint = " Redirects are not followed." if 300 <= error.code < 400 else ""
        raise NotAccepted(f"It answered with status {error.code}.{hint}") from None
    except (OSError, HTTPException, UnicodeError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        said = getattr(cause, "strerror", None) or type(cause).__name__
        raise NotAccepted(f"It could not be reached: {said}.") from None
