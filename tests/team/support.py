"""A real mail server and a real receiver of webhooks, both on loopback."""

import base64
import email
import email.policy
import itertools
import json
import threading
import uuid
from contextlib import closing, contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

from aiosmtpd.controller import Controller
from django.db.models import F
from django.utils import timezone

from console.ports import free_port
from reviews.models import Outlet, Pause
from reviews.workflow import audit, locks
from reviews.workflow.locks import ThreadLocks
from reviews.workflow.notifying import mail
from tests.support.processes import wait_until

GRAPH = '[graphs.plain]\npath = "tests.support.graphs:plain"\nformat = "verdict"\nreviewers = ["brokers"]\n'
SECRET = "whsec_" + base64.b64encode(b"a sample secret of enough length").decode()


class SmtpServer:
    def __init__(self):
        self.port, self.received, self.refused, self.controller = free_port(), [], set(), None
        self.url = f"smtp://127.0.0.1:{self.port}"

    def start(self):
        self.controller = Controller(self, hostname="127.0.0.1", port=self.port, server_hostname="localhost")
        self.controller.start()

    def stop(self):
        if self.controller:
            self.controller.stop()
            self.controller = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received += [(address.partition("@")[0], message) for address in envelope.rcpt_tos]
        return "250 OK"

    def round(self):
        """Send what is due, and return each person's mail."""
        self.received.clear()
        mail.send()
        assert len(dict(self.received)) == len(self.received), "Someone got two mails in one round."
        return dict(self.received)


def text(message, kind="plain"):
    return message.get_body([kind]).get_content()


class Receiver(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.status, self.requests = f"http://127.0.0.1:{self.server_port}/hook", 204, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.requests]

    @property
    def types(self):
        return [body["type"] for body in self.bodies]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((dict(self.headers), body))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


def make_due():
    Outlet.objects.update(due_at=timezone.now())


def age(hours, **which):
    """Make pauses that much older."""
    columns = ("paused_at", "stale_at", "expires_at")
    Pause.objects.filter(**which).update(**{name: F(name) - timedelta(hours=hours) for name in columns})


def copies(pause, count):
    """Many more pauses like this one, in Pausedesk's tables alone."""
    values = Pause.objects.filter(id=pause.id).values().get()
    ids = [uuid.uuid4() for _ in range(count)]
    made = Pause.objects.bulk_create(Pause(**values | {"id": id, "thread_id": f"plain/{id}"}) for id in ids)
    audit.append([audit.event("opened", audit.SYSTEM, copy) for copy in made])
    return made


def status(pause):
    return Pause.objects.get(id=pause.id).status


@contextmanager
def overtaken(work):
    """A worker's `may_go_on`. After its first message its session is cut, and another worker does `work`."""
    name, asked = "\0sample", itertools.count()
    with (
        closing(ThreadLocks()) as own,
        closing(ThreadLocks()) as other,
        patch.object(locks, "PING_EVERY", -1),
        own.hold(name),
    ):

        def take_over():
            with other.hold(name) as held:
                if held:
                    work()
                return held

        def may_go_on():
            if next(asked) == 1:
                own.close()
                wait_until(take_over)
            return own.is_held(name)

        yield may_go_on
