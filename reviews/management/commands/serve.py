from typing import Any

from django.core.management import BaseCommand, CommandParser

from console.server import serve
from reviews.models import User


class Command(BaseCommand):
    help = "Bring the tables up to date, then run the site and a worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (%(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (%(default)s)")
        parser.add_argument("--no-worker", action="store_true", help="run the site alone")

    def handle(self, *, host: str, port: int, no_worker: bool, **options: Any) -> None:
        serve(host, port, worker=not no_worker, on_ready=self.announce)

    def announce(self, url: str) -> None:
        self.stdout.write(f"Pausedesk is at {url}/")
        if not User.objects.exists():
            self.stdout.write("Nobody can sign in yet. Run: pausedesk adduser you@example.com --role admin")
        self.stdout.flush()
