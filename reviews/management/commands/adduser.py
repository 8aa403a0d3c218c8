import getpass
import sys
from typing import Any

from django.core.management import BaseCommand, CommandParser

from reviews.models import Role, User
from reviews.workflow.accounts import password_links, people
from reviews.workflow.errors import Conflict, Refused


class Command(BaseCommand):
    help = "Add a person. Given no password, print a link with which they choose one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--role", required=True, type=str.lower, choices=Role.values)
        parser.add_argument("--group", action="append", help="a group that they belong to; can be repeated")
        parser.add_argument(
            "--password-stdin", action="store_true", help="read the password from standard input"
        )
        parser.add_argument(
            "--update", action="store_true", help="change and reactivate someone who is here already"
        )

    def handle(self, *, email: str, role: str, group: list[str] | None, **options: Any) -> None:
        email = people.address(email)
        person = User.objects.filter(email=email).first()
        if person and not options["update"]:
            raise Conflict(f"{email} is here already. To change their role or password, add --update.")
        groups = person.groups if person and group is None else people.group_names(group or [])
        password = _piped_password() if options["password_stdin"] else _typed_password()
        if person:
            people.update(None, person, Role(role), groups, password)
            self.stdout.write(f"Updated {email} ({role}).")
        else:
            person = people.add(None, email, Role(role), groups, password)
            self.stdout.write(f"Added {email} ({role}).")
        if not person.has_usable_password() and person.may_have_password:
            link = password_links.show(None, person)
            self.stdout.write(f"They can choose a password here, within three days:\n{link}")


def _piped_password() -> str:
    if password := sys.stdin.readline().rstrip("\r\n").removeprefix("\ufeff"):
        return password
    raise Refused("--password-stdin was given, but standard input held no password.")


def _typed_password() -> str:
    password = getpass.getpass("Password (or just Enter, for none yet): ") if sys.stdin.isatty() else ""
    if password and password != getpass.getpass("The same again: "):
        raise Refused("The two passwords differ.")
    return password
