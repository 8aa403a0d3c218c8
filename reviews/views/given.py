"""What a request gives: its person, and typed values from its text."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar, cast
from uuid import UUID

from django.http import HttpRequest

from reviews.models import User

Word = TypeVar("Word", bound=str)


def signed_in(request: HttpRequest) -> User:
    """The middleware lets nobody else reach a view that has not opted out."""
    return cast(User, request.user)


def uuid_in(text: str | None) -> UUID | None:
    with suppress(ValueError):
        return UUID(text or "")
    return None


def number_in(text: str) -> int | None:
    """A row's number, short enough for PostgreSQL's bigint."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else None


def one_of(words: Iterable[Word], text: str | None) -> Word | None:
    return next((word for word in words if word == text), None)


def typed_line(text: str) -> str:
    """A search or a filter. PostgreSQL's text cannot hold NUL."""
    return text.replace("\0", "").strip()
