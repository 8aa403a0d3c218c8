"""The secret part of a password link."""

import hashlib
import secrets
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.cache import cache


class PasswordTokens(PasswordResetTokenGenerator):
    """Django's own token can be worked out from the secret key and the person's row, and a backup holds both.

    So the link holds a random token. Django's is kept under its hash, to tell whether the link was used.
    """

    def make_token(self, user: Any) -> str:
        token = secrets.token_hex(20)
        cache.set(_place(token), super().make_token(user), settings.PASSWORD_RESET_TIMEOUT)
        return token

    def check_token(self, user: Any, token: str | None) -> bool:
        return super().check_token(user, token and cache.get(_place(token)))


def _place(token: str) -> str:
    return f"password-link:{hashlib.sha256(token.encode()).hexdigest()}"
