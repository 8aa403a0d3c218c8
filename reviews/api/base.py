"""What every call shares: the token, the reading of a body, and the shape of a refusal."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Field, NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic import BaseModel, ConfigDict

from reviews.models import User
from reviews.payloads.inputs import read_json
from reviews.payloads.values import Invalid, label
from reviews.workflow.accounts import tokens
from reviews.workflow.errors import BadVerdict, Refused

# PostgreSQL's text cannot hold NUL.
Text = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=2000)]


class Request(HttpRequest):
    auth: User


class Body(BaseModel):
    """A mistyped key is refused: ignoring `paylod` would approve what the caller meant to change."""

    model_config = ConfigDict(extra="forbid")


class Problem(BaseModel):
    detail: str
    field: str | None = Field(None, description="The place in the request or the payload that caused it.")


def replies(success: Any, *refusals: int, status: int = 200) -> dict[int, Any]:
    return {status: success} | dict.fromkeys(sorted({401, 422, 503, *refusals}), Problem)


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return tokens.authenticate(token)


class ExactJson(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return read_json(request.body.decode("utf-8-sig"), ("The body",))


def explain_refusals(api: NinjaAPI) -> None:
    api.add_exception_handler(Refused, _refused)
    api.add_exception_handler(Invalid, _refused)
    api.add_exception_handler(ValidationError, _malformed)
    api.add_exception_handler(HttpError, _unreadable)
    api.add_exception_handler(AuthenticationError, _signed_out)


def _problem(status: int, detail: str, field: str | None = None) -> HttpResponse:
    return JsonResponse({"detail": detail} | ({"field": field} if field else {}), status=status)


def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    path = error.path if isinstance(error, BadVerdict | Invalid) else ()
    return _problem(getattr(error, "status", 422), str(error), label(path) if path else None)


def _malformed(request: HttpRequest, error: Any) -> HttpResponse:
    source, *place = (first := error.errors[0])["loc"]
    if source == "path":
        return _problem(404, "There is nothing at this address: the id is not well formed.")
    # A body's location starts with the name of the view's parameter.
    field = label(tuple(place)) if source != "body" else label(tuple(place[1:])) if place[1:] else "body"
    said = "It holds a NUL character" if first["type"] == "string_pattern_mismatch" else first["msg"]
    return _problem(422, f"{field}: {said}.", field)


def _unreadable(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error.__cause__, UnicodeDecodeError):
        return _problem(422, "The body is not UTF-8.")
    if isinstance(error.__cause__, Invalid):
        return _problem(422, error.__cause__.message)
    return _problem(error.status_code, str(error))


def _signed_out(request: HttpRequest, error: Any) -> HttpResponse:
    response = _problem(401, "Send a live token as: Authorization: Bearer TOKEN. Make one at /account/.")
    response["WWW-Authenticate"] = "Bearer"
    return response
