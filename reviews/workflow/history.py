"""What went before a pause, and what became of a person's verdicts."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from reviews.models import Event, Pause, Signature, User, Verdict
from reviews.models.pauses import CAME_BACK, IS_PENDING
from reviews.payloads.diff import MISSING
from reviews.payloads.values import Value
from reviews.workflow import access, contents

MOST_EVENTS = 40
MOST_RETURNS = 3
RETURNS_LAST = timedelta(days=4)  # over a long weekend
_MOST_COMPARED = 20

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
    earlier = asked.select_related("content").order_by("-seq")[1:2].first()
    if earlier is None or earlier.content is None or earlier.content.data is None:
        return MISSING
    return contents.read(earlier.content)["payload"]


def earlier_rejection(user: User, pause: Pause) -> Rejection | None:
    """The latest reject of this very payload, or of the same action earlier in this thread."""
    closed = access.pauses(user).filter(~IS_PENDING).order_by("-changed_at").values("id")
    same_payload = closed.filter(payload_digest=pause.payload_digest, graph=pause.graph)[:_MOST_COMPARED]
    same_action = closed.filter(thread_id=pause.thread_id, action=pause.action, nodes=pause.nodes)
    # Its siblings in a fan-out are other proposals, not earlier ones.
    same_action = same_action.filter(changed_at__lte=pause.changed_at, paused_at__lt=pause.paused_at)
    rejects = Verdict.objects.filter(kind="reject", decided_at__isnull=False).select_related(
        "pause", "content"
    )
    among = same_payload.union(same_action[:_MOST_COMPARED], Pause.objects.filter(id=pause.id).values("id"))
    verdict = rejects.filter(pause__in=among).order_by("-decided_at").first()
    return Rejection(verdict, verdict.pause.payload_digest == pause.payload_digest) if verdict else None


def returns(user: User) -> list[Pause]:
    """Pauses that this person signed, and that have since failed, fallen into doubt or come back changed."""
    mine = Signature.objects.filter(email=user.email, verdict__pause=OuterRef("id"))
    on_this_revision = Exists(mine.filter(verdict__revision=OuterRef("revision")))
    found = access.pauses(user).filter(CAME_BACK, changed_at__gt=timezone.now() - RETURNS_LAST)
    found = found.filter(
        (IS_PENDING & Exists(mine) & ~on_this_revision) | (~IS_PENDING & Q(on_this_revision))
    )
    return list(found.only("thread_id", "preview", "status").order_by("-changed_at")[:MOST_RETURNS])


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
