"""What went before a pause, and what became of a person's verdicts."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import F
from django.utils import timezone

from reviews.models import Event, Pause, User, Verdict
from reviews.payloads.diff import MISSING
from reviews.payloads.values import Value
from reviews.workflow import access, contents

MOST_EVENTS = 40
MOST_RETURNS = 3
RETURNS_LAST = timedelta(days=4)  # over a long weekend
_MOST_COMPARED = 20

_SIGNED = """
SELECT FROM reviews_verdict v JOIN reviews_signature s ON s.verdict_id = v.id
WHERE v.pause_id = p.id AND s.email = %(email)s
"""
# Asked by every poll and seldom answered, so it is spared the ORM. The first condition is `CAME_BACK`.
RETURNS = f"""
SELECT id FROM reviews_pause p
WHERE (status IN ('failed', 'in_doubt') OR status = 'pending' AND revision > 1) AND changed_at > %(since)s
  AND EXISTS ({_SIGNED}) AND (status = 'pending') <> EXISTS ({_SIGNED} AND v.revision = p.revision)
ORDER BY changed_at DESC LIMIT {MOST_RETURNS}
"""
# Likewise for every review. Siblings in a fan-out are other proposals, not earlier ones.
REJECTS = f"""
SELECT id FROM reviews_verdict WHERE kind = 'reject' AND decided_at IS NOT NULL AND pause_id = ANY (
    ARRAY[%(id)s] || ARRAY(
        SELECT id FROM reviews_pause
        WHERE status <> 'pending' AND payload_digest = %(payload_digest)s AND graph = %(graph)s
        ORDER BY changed_at DESC LIMIT {_MOST_COMPARED}
    ) || ARRAY(
        SELECT id FROM (SELECT * FROM reviews_pause WHERE thread_id = %(thread_id)s OFFSET 0) own
        WHERE status <> 'pending' AND action = %(action)s AND nodes = %(nodes)s::text[]
          AND changed_at <= %(changed_at)s AND paused_at < %(paused_at)s
        ORDER BY changed_at DESC LIMIT {_MOST_COMPARED}
    )
)
"""
PLACES = """
SELECT id, place, total FROM unnest(%s::text[]) AS t (thread) CROSS JOIN LATERAL (
    SELECT id, row_number() OVER (ORDER BY paused_at, id) AS place, count(*) OVER () AS total
    FROM (SELECT id, paused_at, status FROM reviews_pause WHERE thread_id = t.thread OFFSET 0) own
    WHERE status = 'pending'
) placed WHERE total > 1
"""


@dataclass(frozen=True, slots=True)
class Rejection:
    verdict: Verdict
    is_same_payload: bool


def events(user: User, thread_id: str) -> list[Event]:
    """The newest, oldest first."""
    found = access.events(user).filter(thread_id=thread_id).order_by("-seq")
    return list(found[:MOST_EVENTS])[::-1]


def previous_payload(pause: Pause) -> Value:
    """What the pause asked before its latest revision, or MISSING."""
    asked = Event.objects.filter(thread_id=pause.thread_id, pause_id=pause.id, kind__in=("opened", "revised"))
    earlier = asked.exclude(content_id=pause.content_id).select_related("content").order_by("-seq").first()
    if earlier is None or earlier.content is None or earlier.content.data is None:
        return MISSING
    return contents.read(earlier.content)["payload"]


def earlier_rejection(user: User, pause: Pause) -> Rejection | None:
    """The latest reject of this very payload, or of the same action earlier in this thread."""
    if not (ids := _ids(REJECTS, vars(pause))):
        return None
    rejects = Verdict.objects.filter(id__in=ids, pause__in=access.pauses(user))
    verdict = rejects.select_related("pause", "content").order_by("-decided_at").first()
    return Rejection(verdict, verdict.pause.payload_digest == pause.payload_digest) if verdict else None


def returns(user: User) -> list[Pause]:
    """Pauses that this person signed, and that have since failed, fallen into doubt or come back changed."""
    if not (ids := _ids(RETURNS, {"email": user.email, "since": timezone.now() - RETURNS_LAST})):
        return []
    return list(access.pauses(user).filter(id__in=ids).defer("search").order_by("-changed_at"))


def places(pauses: list[Pause]) -> dict[UUID, tuple[int, int]]:
    """For each pause that does not wait alone in its thread: which it is, of how many."""
    with connection.cursor() as cursor:
        cursor.execute(PLACES, [list({pause.thread_id for pause in pauses})])
        return {pause_id: (place, total) for pause_id, place, total in cursor.fetchall()}


def verdicts(pauses: list[Pause]) -> dict[UUID, Verdict]:
    decided = Verdict.objects.filter(
        pause__in=pauses, revision=F("pause__revision"), decided_at__isnull=False
    )
    return {verdict.pause_id: verdict for verdict in decided.only("pause_id", "kind", "in_part")}


def _ids(query: str, parameters: dict[str, Any]) -> list[UUID]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return [found for (found,) in cursor.fetchall()]
