"""Keeping values: salted, encoded, and encrypted with the application's serializer where that encrypts.

This is a stored format. A content's bytes are 32 random hex digits and then the encoded value. Its digests
outlive it, but without the salt they confirm no guess.
"""

import hashlib
import json
import secrets
from contextlib import suppress
from itertools import count

from reviews.models import Content, SecretKey
from reviews.payloads.encoding import decode, encode
from reviews.payloads.values import Value, to_json
from reviews.runtime.reader import Unreadable
from reviews.workflow import agents
from reviews.workflow.errors import NotFound, Unavailable

UNENCRYPTED = "bytes"
SALT = 32
_NOT_PLAIN_JSON = (b'{"$":', b"NaN", b"Infinity", b"\x7f")
_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Erased(NotFound):
    pass


class Salted(bytes):
    """A content's bytes, before any encryption."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self).hexdigest()

    @property
    def value(self) -> Value:
        return decode(self[SALT:])

    @property
    def json(self) -> Value:
        """As exports show it, secrets masked."""
        return json.loads(self[SALT:]) if self.is_plain_json else to_json(self.value)

    @property
    def json_salt(self) -> str:
        """Exports give this one. With the other, their reader could test guesses at a masked secret."""
        return hashlib.sha256(self[:SALT]).hexdigest()[:SALT]

    @property
    def is_plain_json(self) -> bool:
        return self.isascii() and all(self.find(mark) < 0 for mark in _NOT_PLAIN_JSON)


def build(thread_id: str, value: Value) -> Content:
    """An unsaved row."""
    salted = Salted(secrets.token_hex(SALT // 2).encode() + encode(value))
    if salted.is_plain_json:
        shown = hashlib.sha256(salted.json_salt.encode() + salted[SALT:]).hexdigest()
    else:
        shown = json_digest(salted.json_salt, to_json(value))
    cipher, data = agents.reader().dumps_typed(bytes(salted)) if is_encrypted() else ("", bytes(salted))
    return Content(thread_id=thread_id, digest=salted.digest, json_digest=shown, cipher=cipher, data=data)


def json_digest(salt: str, shown: Value) -> str:
    """Of a value as exports show it, so that an export proves its payloads by itself."""
    return hashlib.sha256(f"{salt}{_compact(shown)}".encode(errors="replace")).hexdigest()


def decrypted(cipher: str, data: bytes | memoryview) -> bytes:
    try:
        return bytes(agents.reader().loads_typed((cipher, bytes(data))) if cipher else data)
    except Unreadable as error:
        raise Unavailable(f"Pausedesk cannot read its copy of this payload. {error}") from None


def read(content: Content) -> Value:
    if content.data is None:
        raise Erased("An admin erased this thread's payloads.")
    return Salted(decrypted(content.cipher, content.data)).value


def is_encrypted() -> bool:
    """If so, no payload value may go into a plain column: not a preview, and not a search word."""
    serializer = agents.reader().serializer
    return serializer is not None and serializer.dumps_typed(b"")[0] != UNENCRYPTED


def comparison_key() -> bytes:
    """For digests that must be equal for equal payloads. It is as secret as they are: none, or encrypted."""
    if not is_encrypted():
        return b""
    cipher, data = agents.reader().dumps_typed(fresh := secrets.token_bytes(32))
    for number in count(1):  # One more each time that the application changes its own key.
        name = f"payloads {cipher} {number}"
        row, is_new = SecretKey.objects.get_or_create(name=name, defaults={"value": data.hex()})
        if is_new:
            break
        with suppress(Unavailable):
            return decrypted(cipher, bytes.fromhex(row.value))
    return fresh
