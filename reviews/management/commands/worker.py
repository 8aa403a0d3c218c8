import os
import sys
import threading
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from reviews.workflow import agents
from reviews.workflow.worker import Worker


class Command(BaseCommand):
    help = "Run a worker alone. Any number may run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--with-parent", action="store_true", help="Stop when standard input closes.")

    def handle(self, *args: Any, with_parent: bool, **options: Any) -> None:
        agents.checkpoints()  # A wrong URL or serializer is an error now, and not at the first pause.
        worker = Worker()
        if with_parent:
            threading.Thread(target=_stop_with_input, args=[worker], daemon=True).start()
        worker.run()


def _stop_with_input(worker: Worker) -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    worker.stop()
