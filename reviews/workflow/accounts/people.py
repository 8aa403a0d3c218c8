"""People: their roles, groups and passwords. Each change is written with its event, or not at all.

An actor of None is the command line: whoever can run it holds the database's password already.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import connection, transaction
from django.utils import timezone

from reviews.models import Role, User
from reviews.workflow import access, audit
from reviews.workflow.errors import Conflict, NotFound, Refused

COMMAND_LINE = "command line"
PEOPLE_LOCK = (0x70617573, 0x70656F70)


def find(email: str) -> User:
    if person := User.objects.filter(email=address(email)).first():
        return person
    raise NotFound(f"Nobody here has the address {address(email)}.")


def address(typed: str) -> str:
    email = typed.strip()
    try:
        validate_email(email)
        # Checked before lower-casing, which turns some look-alikes into ASCII letters.
        valid = email.isascii() and len(email) <= 254
    except ValidationError:
        valid = False
    if not valid:
        raise Refused(f"{email!r} is not an email address of the form name@example.com, in ASCII.")
    return email.lower()


def known_groups() -> list[str]:
    graphs = settings.CONFIG.graphs.values()
    return sorted({group for graph in graphs for group in (*graph.reviewers, graph.escalate_to) if group})


def group_names(typed: Iterable[str]) -> list[str]:
    """Groups as people type them: parted by commas, and in another case than the config has."""
    known = known_groups()
    spelling = {group.casefold(): group for group in known}
    names = {name.strip() for text in typed for name in ([text] if text in known else text.split(","))}
    if not all(name.isprintable() for name in names):
        raise Refused("A group's name cannot hold invisible characters.")
    return sorted({name if name in known else spelling.get(name.casefold(), name) for name in names if name})


def add(actor: User | None, email: str, role: Role, groups: Iterable[str] = (), password: str = "") -> User:
    person = User(email=address(email), role=role, groups=sorted(set(groups)))
    person.set_password(_strong(password, person) if password else None)
    with changing(actor) as name:
        if User.objects.filter(email=person.email).exists():
            raise Conflict(f"{person.email} is here already.")
        create(name, person)
    return person


def change(actor: User | None, person: User, role: Role, groups: Iterable[str]) -> None:
    with changing(actor, person) as name:
        if role != Role.ADMIN:
            _keep_an_admin(person)
        assign(name, person, role, groups)


@transaction.atomic
def update(actor: User | None, person: User, role: Role, groups: Iterable[str], password: str = "") -> None:
    """Change and reactivate someone, and set their password if one is given: all of it, or none."""
    change(actor, person, role, groups)
    reactivate(actor, person)
    if password:
        set_password(actor, person, password)


def deactivate(actor: User | None, person: User) -> None:
    """Their sessions and tokens end now, and for good."""
    with changing(actor, person) as name:
        if person.is_active:
            _keep_an_admin(person)
            person.is_active, person.deactivations = False, person.deactivations + 1
            person.save(update_fields=["is_active", "deactivations"])
            revoked = person.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
            audit.record("user_deactivated", name, email=person.email, tokens_revoked=revoked)


def reactivate(actor: User | None, person: User) -> None:
    """Someone who returns may have a new identity at the provider, so the old one is forgotten."""
    with changing(actor, person) as name:
        if not person.is_active:
            person.is_active, person.issuer, person.subject = True, "", ""
            person.save(update_fields=["is_active", "issuer", "subject"])
            audit.record("user_reactivated", name, email=person.email)


def set_password(actor: User | None, person: User, password: str) -> None:
    """Their other sessions end."""
    hashed = make_password(_strong(password, person))
    with changing(actor, person, own=True) as name:
        person.password = hashed
        person.save(update_fields=["password"])
        audit.record("password_changed", name, email=person.email)


def set_mail(person: User, wanted: bool) -> None:
    with changing(person, person, own=True) as name:
        if person.wants_mail != wanted:
            person.wants_mail = wanted
            person.save(update_fields=["wants_mail"])
            audit.record("mail_turned_on" if wanted else "mail_turned_off", name, email=person.email)


@contextmanager
def changing(actor: User | None, person: User | None = None, *, own: bool = False) -> Iterator[str]:
    """One change at a time, judged on fresh rows: two admins cannot each remove the other."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", PEOPLE_LOCK)
        if person:
            person.refresh_from_db()
        if actor and not (own and actor == person and person.is_active):
            access.require_admin(User.objects.get(id=actor.id))
        yield actor.email if actor else COMMAND_LINE


def create(actor: str, person: User) -> None:
    """Only inside `changing`."""
    person.save()
    audit.record("user_added", actor, email=person.email, role=str(person.role), groups=person.groups)


def assign(actor: str, person: User, role: Role, groups: Iterable[str]) -> None:
    """Only inside `changing`."""
    old_role, old_groups = str(person.role), person.groups
    person.role, person.groups = role, sorted(set(groups))
    if (old_role, sorted(old_groups)) != (role, person.groups):
        person.save(update_fields=["role", "groups"])
        audit.record(
            "user_changed",
            actor,
            email=person.email,
            role=str(role),
            groups=person.groups,
            old_role=old_role,
            old_groups=old_groups,
        )


def is_last_admin(person: User) -> bool:
    others = User.objects.filter(role=Role.ADMIN, is_active=True).exclude(id=person.id)
    return person.is_active and person.is_admin and not others.exists()


def _keep_an_admin(person: User) -> None:
    if is_last_admin(person):
        raise Conflict(f"{person.email} is the last admin. Make someone else an admin first.")


def _strong(password: str, person: User) -> str:
    try:
        validate_password(password, person)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from None
    return password
