"""Erasing a thread's payloads. The events stay, and hold only digests whose salts go too."""

from dataclasses import dataclass

from reviews.models import Content, Event, EventWords, Pause, User
from reviews.models.pauses import OPEN
from reviews.payloads.search import words
from reviews.workflow import access, audit, locks
from reviews.workflow.auditlog import rows, search
from reviews.workflow.errors import Conflict, NotFound
from reviews.workflow.queue import is_storable

ERASED = "erased"


@dataclass(frozen=True, slots=True)
class Erasable:
    contents: int
    obstacle: str


def erasable(user: User, thread_id: str) -> Erasable:
    access.require_admin(user)
    pauses = Pause.objects.filter(thread_id=thread_id)
    if not (is_storable(thread_id) and pauses.exists()):
        raise NotFound("Pausedesk holds nothing of a thread with that id.")
    kept = Content.objects.filter(thread_id=thread_id, data__isnull=False).count()
    if pauses.filter(status__in=OPEN).exists():
        return Erasable(
            kept, "This thread has an open pause, which needs its payload. Decide it or end the thread first."
        )
    return Erasable(kept, "" if kept else "This thread’s payloads are already erased.")


def erase(user: User, thread_id: str) -> int:
    """Clear every copy of the thread's values in Pausedesk's tables. Returns how many contents there were."""
    erasable(user, thread_id)
    with search.indexing(), locks.changing([thread_id]):
        if obstacle := erasable(user, thread_id).obstacle:
            raise Conflict(obstacle)
        count = Content.objects.filter(thread_id=thread_id, data__isnull=False).update(data=None)
        pauses = list(Pause.objects.filter(thread_id=thread_id).order_by("paused_at"))
        for pause in pauses:
            pause.preview, pause.search = "", " ".join(words(thread_id, pause.action, pause.nodes))
            pause.payload_digest = pause.stamp = ""
        Pause.objects.bulk_update(pauses, ["preview", "search", "payload_digest", "stamp"], rows.BATCH)
        events = Event.objects.filter(thread_id=thread_id, content__isnull=False)
        search.store(rows.fetch(events.filter(seq__in=EventWords.objects.values("seq"))))
        erasure = audit.event(ERASED, user.email, contents=count)
        erasure.thread_id, erasure.graph = thread_id, pauses[-1].graph
        audit.append([erasure])
    return count
