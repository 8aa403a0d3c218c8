from typing import Any

from django.core.management import BaseCommand, CommandParser

from reviews.workflow.accounts import people, tokens


class Command(BaseCommand):
    help = "Print a new API token that acts as this person. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--name", default="", help="what it is for, to tell it from their others")

    def handle(self, *, email: str, name: str, **options: Any) -> None:
        self.stdout.write(tokens.create(None, people.find(email), name))
