"""Sending a webhook its events, in order, until each is accepted."""

import base64
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Max, QuerySet
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from reviews.config.errors import ConfigError
from reviews.config.webhooks import Webhook, web_address
from reviews.models import Event, Outlet, User
from reviews.runtime.imports import enter_project
from reviews.workflow import access, audit
from reviews.workflow.auditlog.reading import head_seq
from reviews.workflow.errors import Conflict
from reviews.workflow.notifying import outbound, outlets, webhook_bodies
from reviews.workflow.notifying.webhook_bodies import Message

# More than this many in a row make one digest. A program gets every verdict and outcome by itself.
BURST = {"standard": 100, "slack": 5}
IN_BULK = ("opened", "reminded", "escalated")
LOOK_BACK = timedelta(minutes=1)  # a new webhook starts this far back, as the watcher may start before it
SHORTEST_SECRET = 24  # bytes, as Standard Webhooks asks


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str = field(repr=False)
    signer: Signer | None
    form: str

    def send(self, message: Message) -> None:
        body, now = json.dumps(message.body(self.form), separators=(",", ":")).encode(), timezone.now()
        headers = {"webhook-id": message.id, "webhook-timestamp": str(int(now.timestamp()))}
        if self.signer:
            headers["webhook-signature"] = self.signer.sign(message.id, now, body)
        outbound.post(self.url, body, headers)


def endpoint(hook: Webhook) -> Endpoint:
    """Raises ConfigError, naming the variable that is missing or wrong."""
    try:
        url = web_address(_variable(hook.url_env)) if hook.url_env else str(hook.url)
    except ValueError as error:
        raise ConfigError(f"{hook.url_env}: {error}.") from None
    return Endpoint(url, Signer(_secret(hook.secret_env)) if hook.secret_env else None, hook.form)


def send(name: str, may_go_on: Callable[[], bool] = lambda: True) -> None:
    """One round. The caller sees to it that no other worker is in one for this webhook."""
    hook, outlet = settings.CONFIG.webhooks[name], _outlet(name)
    if outlet.due_at > timezone.now() or outlets.is_catching_up():
        return
    head = head_seq()
    try:
        target = endpoint(hook)
        while (waiting := _waiting(hook, outlet).filter(seq__lte=head)).exists():
            messages = _messages(hook, waiting)
            for message in messages:
                if not may_go_on() or outlets.is_overtaken(outlet):
                    return
                connection.close()  # Back to the pool, while a slow receiver takes its time.
                target.send(message)
                outlets.sent(outlet, message.last_seq)
            if not messages:
                return
    except (ConfigError, outbound.NotAccepted) as error:
        outlets.failed(outlet, str(error))
    else:
        if outlet.cursor < head or outlet.failures:
            Outlet.objects.filter(id=outlet.id, cursor__lte=head).update(cursor=head, failures=0, error="")


def skip(user: User, name: str, cursor: int) -> None:
    """Pass over the one event that a receiver keeps refusing, and that holds up the rest."""
    access.require_operator(user)
    with transaction.atomic():
        stuck = Outlet.objects.filter(user=None, webhook=name, cursor=cursor, failures__gt=0)
        outlet, hook = stuck.select_for_update().first(), settings.CONFIG.webhooks.get(name)
        event = _waiting(hook, outlet).first() if outlet and hook else None
        if event is None:
            raise Conflict("This webhook is no longer held up by that event.")
        stuck.update(cursor=event.seq, due_at=timezone.now())
        audit.record("webhook_skipped", user.email, webhook=name, seq=event.seq)


def _outlet(name: str) -> Outlet:
    if known := Outlet.objects.filter(user=None, webhook=name).first():
        return known
    earlier = Event.objects.filter(at__lt=timezone.now() - LOOK_BACK).order_by("-seq")
    return Outlet.objects.create(webhook=name, cursor=earlier.values_list("seq", flat=True).first() or 0)


def _waiting(hook: Webhook, outlet: Outlet) -> QuerySet[Event]:
    events = Event.objects.filter(seq__gt=outlet.cursor, kind__in=hook.kinds).order_by("seq")
    return events.filter(graph__in=hook.graphs) if hook.graphs else events


def _messages(hook: Webhook, waiting: QuerySet[Event]) -> list[Message]:
    """What to send next: a few events, one digest, or nothing while a burst is still arriving."""
    limit, bulk = BURST[hook.form], hook.kinds if hook.form == "slack" else IN_BULK
    events = list(waiting[: limit + 1])
    singles = [index for index, event in enumerate(events) if event.kind not in bulk]
    if singles or len(events) <= limit:
        return [webhook_bodies.of_event(event) for event in events[: singles[-1] + 1 if singles else None]]
    end = waiting.exclude(kind__in=bulk).values_list("seq", flat=True).first()
    run = waiting.filter(seq__lt=end) if end else waiting
    kinds = run.order_by("kind").values_list("kind").annotate(Count("seq"), Max("seq"), Max("at"))
    counts = {kind: count for kind, count, _, _ in kinds}
    last_seq, last_at = max((seq, at) for _, _, seq, at in kinds)
    if not end and outlets.is_still_arriving(events[0].at, last_at):
        return []
    return [webhook_bodies.of_burst(events[0], last_seq, last_at, counts)]


def _variable(name: str) -> str:
    enter_project(settings.CONFIG)
    if value := os.environ.get(name, "").strip():
        return value
    raise ConfigError(f"The variable {name} is not set.")


def _secret(name: str) -> bytes:
    text = _variable(name).removeprefix("whsec_").rstrip("=")
    try:
        secret = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        secret = b""
    if len(secret) < SHORTEST_SECRET:
        raise ConfigError(
            f"{name} must hold at least {SHORTEST_SECRET} bytes in base64. "
            "Make one with: echo whsec_$(openssl rand -base64 32)"
        )
    return secret
