"""Who an identity provider's subject is here."""

from dataclasses import dataclass

from reviews.models import Role, User
from reviews.workflow import audit
from reviews.workflow.accounts import people
from reviews.workflow.errors import Forbidden

PROVIDER = "identity provider"


@dataclass(frozen=True)
class Identity:
    """What an identity provider says of someone. None is a matter that it is not asked about."""

    issuer: str
    subject: str
    email: str
    email_verified: bool
    groups: list[str] | None = None
    role: Role | None = None


def sign_on(identity: Identity) -> User:
    """The person behind an identity, with the role and groups that the provider gives them now."""
    with people.changing(None):
        person = User.objects.filter(issuer=identity.issuer, subject=identity.subject).first()
        person = person or _link(identity)
        if not person.is_active:
            raise Forbidden("This account has been deactivated. An admin can let you back in.")
        role = Role(person.role) if identity.role is None or people.is_last_admin(person) else identity.role
        people.assign(PROVIDER, person, role, person.groups if identity.groups is None else identity.groups)
    return person


def _link(identity: Identity) -> User:
    """An address names an account only at the first sign-on, and only if the provider has verified it."""
    if not identity.email_verified:
        raise Forbidden("Your identity provider has not verified your email address.")
    email = people.address(identity.email)
    person = User.objects.filter(email=email).first()
    if person is None:
        if identity.role is None:
            raise Forbidden(f"{email} has no account here. Ask an admin to add you.")
        person = User(email=email, role=identity.role, groups=sorted(set(identity.groups or ())))
        person.set_unusable_password()
        people.create(PROVIDER, person)
    elif person.issuer == identity.issuer:
        raise Forbidden(f"{email} belongs to another identity at your provider. Ask an admin.")
    person.issuer, person.subject = identity.issuer, identity.subject
    person.save(update_fields=["issuer", "subject"])
    audit.record("identity_linked", PROVIDER, email=email, issuer=person.issuer, subject=person.subject)
    return person
