"""API tokens. Only their hashes are kept."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from reviews.models import Token, User
from reviews.workflow import audit
from reviews.workflow.accounts import people
from reviews.workflow.errors import Forbidden, Refused

TOKEN_START = "pd_"


def create(actor: User | None, person: User, name: str = "") -> str:
    """The token itself is returned this once. It signs in its person's name, so no admin makes another's."""
    if actor not in (None, person):
        raise Forbidden("People make their own tokens, on their account page.")
    if len(name) > 100 or not name.isprintable():
        raise Refused("A token's name is one line of up to 100 characters.")
    secret = TOKEN_START + secrets.token_urlsafe(32)
    with people.changing(actor, person, own=True) as by:
        if not person.is_active:
            raise Refused(f"{person.email} has been deactivated.")
        token = person.tokens.create(name=name.strip(), prefix=secret[:9], hash=_hash(secret), made_by=by)
        audit.record("token_created", by, email=person.email, token=token.prefix)
    return secret


def revoke(actor: User | None, token: Token) -> None:
    with people.changing(actor, token.user, own=True) as name:
        if Token.objects.filter(id=token.id, revoked_at=None).update(revoked_at=timezone.now()):
            audit.record("token_revoked", name, email=token.user.email, token=token.prefix)


def authenticate(token: str) -> User | None:
    live = Token.objects.filter(revoked_at=None, user__is_active=True).select_related("user")
    found = live.filter(hash=_hash(token.strip())).first()
    if found is None:
        return None
    now = timezone.now()
    if not found.last_used_at or now - found.last_used_at > timedelta(minutes=1):
        Token.objects.filter(id=found.id).update(last_used_at=now)
    found.user.token = found
    return found.user


def _hash(token: str) -> str:
    # A token is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
