"""Writing the audit log: one chain of events, each hashed with the one before."""

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC

from django.db import connection, transaction

from reviews.models import Content, Event, Pause, rows
from reviews.workflow import release

SYSTEM = "system"
GENESIS = "0" * 64
CHAIN_LOCK = (0x70617573, 1)

# One clock for every machine, and never backwards, so that a span of time is a span of the chain.
_HEAD = f"""
SELECT coalesce(seq, 0), coalesce(hash, %s), greatest(at, clock_timestamp()), ({release.NEWER_MIGRATION})
FROM (SELECT) one LEFT JOIN (SELECT seq, hash, at FROM reviews_event ORDER BY seq DESC LIMIT 1) head ON true
"""
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode

Fact = str | int | bool | list[str]


def event(
    kind: str, actor: str, pause: Pause | None = None, content: Content | None = None, **facts: Fact
) -> Event:
    """An event that is ready for `append`. Payload values belong in `content`, never in `facts`."""
    made = Event(kind=kind, actor=actor, facts=facts)
    if pause:
        made.thread_id, made.graph, made.pause_id = pause.thread_id, pause.graph, pause.id
        made.action, made.digest = pause.action, pause.digest
    if content:
        made.content_id, made.content_digest = content.id, content.digest
        made.json_digest = content.json_digest
    return made


def record(
    kind: str, actor: str, pause: Pause | None = None, content: Content | None = None, **facts: Fact
) -> None:
    append([event(kind, actor, pause, content, **facts)])


def append(events: Sequence[Event]) -> None:
    """Chain and store events. Call it last in a transaction: other writers wait until the commit."""
    if not events:
        return
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", CHAIN_LOCK)
        cursor.execute(_HEAD, [GENESIS])
        seq, previous, now, newer = cursor.fetchone()
        if newer:  # Every change has an event, so this stops a process that outlived an upgrade.
            raise release.Outdated(newer)
        for link in events:
            link.seq = seq = seq + 1
            link.previous, link.at = previous, now
            link.hash = previous = hash_of(hashed_fields(link))
        rows.insert(events)


def hashed_fields(link: Event) -> dict[str, object]:
    """What an event's hash covers. This is a stored format: old chains must verify for ever."""
    return {
        "seq": link.seq,
        "at": link.at.astimezone(UTC).isoformat(timespec="microseconds"),
        "actor": link.actor,
        "kind": link.kind,
        "thread_id": link.thread_id,
        "graph": link.graph,
        "pause_id": str(link.pause_id or ""),
        "action": link.action,
        "digest": link.digest,
        "facts": link.facts,
        "content_digest": link.content_digest,
        "json_digest": link.json_digest,
        "previous": link.previous,
    }


def hash_of(fields: dict[str, object]) -> str:
    return hashlib.sha256(_canonical(fields).encode()).hexdigest()
