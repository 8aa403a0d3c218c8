from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from reviews.workflow.watching.triggers import set_trigger


class Command(BaseCommand):
    help = "Add or remove a trigger on the agents' tables that makes new pauses appear at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("change", choices=["install", "remove"])

    def handle(self, *args: Any, change: str, **options: Any) -> None:
        set_trigger(installed=change == "install")
        self.stdout.write(
            "The trigger is installed. Running workers will use it within seconds."
            if change == "install"
            else "The trigger is removed. Workers go back to scanning."
        )
