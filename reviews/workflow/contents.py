"""Keeping values: encoded, and encrypted with the application's serializer where that encrypts."""

import hashlib
import json

from reviews.models import Content
from reviews.payloads.encoding import decode, encode
from reviews.payloads.values import Value, to_json
from reviews.runtime.reader import Unreadable
from reviews.workflow import agents
from reviews.workflow.errors import NotFound, Unavailable

UNENCRYPTED = "bytes"
_NOT_PLAIN_JSON = (b'{"$":', b"NaN", b"Infinity", b"\x7f")
_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Erased(NotFound):
    pass


def build(thread_id: str, value: Value) -> Content:
    """An unsaved row."""
    data = encode(value)
    kind, stored = agents.reader().dumps_typed(data) if is_encrypted() else ("", data)
    digest = hashlib.sha256(data).hexdigest()
    is_plain = data.isascii() and not any(mark in data for mark in _NOT_PLAIN_JSON)
    shown = digest if is_plain else json_digest(to_json(value))
    return Content(thread_id=thread_id, digest=digest, json_digest=shown, cipher=kind, data=stored)


def json_digest(shown: Value) -> str:
    """Of a value as exports show it, secrets masked, so that an export proves its payloads by itself."""
    return hashlib.sha256(_compact(shown).encode()).hexdigest()


def store(thread_id: str, value: Value) -> Content:
    content = build(thread_id, value)
    content.save(force_insert=True)
    return content


def encoded(content: Content) -> bytes:
    """The bytes that `content.digest` is taken of."""
    if content.data is None:
        raise Erased("An admin erased this thread's payloads.")
    if not content.cipher:
        return bytes(content.data)
    try:
        return bytes(agents.reader().loads_typed((content.cipher, bytes(content.data))))
    except Unreadable as error:
        raise Unavailable(f"Pausedesk cannot read its copy of this payload. {error}") from None


def read(content: Content) -> Value:
    return decode(encoded(content))


def is_encrypted() -> bool:
    """If so, no payload value may go into a plain column: not a preview, and not a search word."""
    serializer = agents.reader().serializer
    return serializer is not None and serializer.dumps_typed(b"")[0] != UNENCRYPTED
