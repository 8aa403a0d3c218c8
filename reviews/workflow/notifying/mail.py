"""Sending each person what is new for them since their last mail."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import get_connection
from django.db import connection
from django.db.models import Max
from django.utils import timezone

from reviews.models import Event, Outlet, User
from reviews.workflow.auditlog.reading import head_seq
from reviews.workflow.notifying import news, outlets
from reviews.workflow.notifying.letters import Letters
from reviews.workflow.notifying.news import Bundle

# Someone can get this many mails in a row, and from then on one for each PACE.
ALLOWANCE, PACE = 10, timedelta(minutes=2)


def send(may_go_on: Callable[[], bool] = lambda: True) -> None:
    """One round. The caller sees to it that no other worker is in one."""
    if not settings.ENV.email_url or outlets.is_catching_up():
        return
    head = head_seq()
    if owed := _owed(head):
        _post(owed, head, may_go_on)


def _owed(head: int) -> list[tuple[Outlet, list[Bundle]]]:
    behind = [box for box in _mailboxes() if box.cursor < head and box.due_at <= timezone.now()]
    since = {cursor: news.between(cursor, head) for cursor in {box.cursor for box in behind}}
    owed, nothing_new = [], []
    for box in behind:
        bundles = news.for_user(since[box.cursor], box.user) if box.user else []
        if not bundles:
            nothing_new.append(box.id)
        elif not outlets.is_still_arriving(min(b.first_at for b in bundles), max(b.last_at for b in bundles)):
            owed.append((box, bundles))
    Outlet.objects.filter(id__in=nothing_new).update(cursor=head, failures=0, error="")
    return owed


def _mailboxes() -> list[Outlet]:
    """A newcomer starts where the others are. The very first start hears of all that waits."""
    readers = User.objects.filter(is_active=True, wants_mail=True)
    boxes = Outlet.objects.exclude(user=None)
    if newcomers := list(readers.exclude(id__in=boxes.values("user"))):
        cursor = boxes.aggregate(last=Max("cursor"))["last"] or 0
        Outlet.objects.bulk_create([Outlet(user=user, cursor=cursor) for user in newcomers])
    boxes.exclude(user__in=readers).delete()
    return list(boxes.select_related("user").order_by("failures", "id"))


def _post(owed: list[tuple[Outlet, list[Bundle]]], head: int, may_go_on: Callable[[], bool]) -> None:
    server, letters = get_connection(), Letters()
    head_hash = Event.objects.get(seq=head).hash  # After a restore, another event has the same number.
    try:
        for index, (box, bundles) in enumerate(owed):
            if box.user is None or not may_go_on():
                return
            if outlets.is_overtaken(box):
                continue
            mail = letters.write(box.user, bundles, _message_id(box, head_hash))
            connection.close()  # Back to the pool, while a slow server takes its time.
            try:
                server.open()
            except OSError as error:
                for unsent, _ in owed[index:]:
                    outlets.failed(unsent, f"The mail server cannot be used: {error}")
                return
            try:
                server.send_messages([mail])
            except (OSError, ValueError) as error:
                outlets.failed(box, f"The mail was not accepted: {error}")
                with suppress(OSError):
                    server.close()
            else:
                paced = max(box.paced_until, timezone.now()) + PACE
                outlets.sent(box, head, paced_until=paced, due_at=paced - (ALLOWANCE - 1) * PACE)
    finally:
        with suppress(OSError):
            server.close()


def _message_id(box: Outlet, head_hash: str) -> str:
    """The same if a crash makes the same mail go again, so that the reader's server can drop it."""
    name = hashlib.sha256(f"{box.id} {box.paced_until} {box.cursor} {head_hash}".encode()).hexdigest()[:32]
    return f"<{name}@{urlsplit(settings.ENV.base_url).hostname}>"
