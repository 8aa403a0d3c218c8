"""Links with which to choose a password. Whoever holds one can sign in its person's name."""

import logging

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils.http import urlsafe_base64_encode

from reviews.models import User
from reviews.workflow import audit
from reviews.workflow.accounts import people
from reviews.workflow.accounts.password_tokens import PasswordTokens
from reviews.workflow.errors import Forbidden, Refused, Unavailable

logger = logging.getLogger(__name__)

SIGN_IN_PAGE = "sign-in page"  # where anyone can ask in anyone's name


def may_show(person: User) -> bool:
    """An admin sees a link only to an account that was never used, and that has no other way in."""
    if settings.ENV.email_url or settings.ENV.provider:
        return False
    return not (person.last_login or person.has_usable_password() or person.tokens.exists())


def show(admin: User | None, person: User) -> str:
    """None is the command line."""
    with people.changing(admin, person) as name:
        if admin and not may_show(person):
            raise Forbidden(f"That link would let you sign as {person.email}, so it is not shown.")
        return _make(person, "password_link_shown", name)


def mail(admin: User | None, person: User) -> None:
    """None is the sign-in page."""
    with people.changing(admin, person):
        if not settings.ENV.email_url:
            raise Refused("This site sends no mail.")
        link = _make(person, "password_link_requested", admin.email if admin else SIGN_IN_PAGE)
    text = render_to_string("account/password_mail.txt", {"link": link, "admin": admin})
    try:
        send_mail("Choose a Pausedesk password", text, None, [person.email])
    except OSError as error:
        logger.exception("A password link could not be mailed. Check PAUSEDESK_EMAIL_URL.")
        raise Unavailable(f"The mail was not sent: {error}") from None


def _make(person: User, kind: str, actor: str) -> str:
    if not (person.is_active and person.may_have_password):
        raise Refused(f"{person.email} cannot sign in with a password.")
    key = urlsafe_base64_encode(str(person.pk).encode()), PasswordTokens().make_token(person)
    audit.record(kind, actor, email=person.email)
    return f"{settings.ENV.base_url}/accounts/password/reset/key/{'.'.join(key)}/"
