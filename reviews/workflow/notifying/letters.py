"""The words of a mail: about one pause, or a digest of many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import UUID

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string

from reviews.models import Pause, User
from reviews.models.pauses import TROUBLED
from reviews.payloads.text import one_line
from reviews.workflow.notifying import outlets
from reviews.workflow.notifying.news import LISTED, Bundle

LABELS = {
    "opened": "To review",
    "revised": "To review again",
    "signed": "Needs another signature",
    "assigned": "Assigned",
    "reminded": "Still waiting",
    "escalated": "Escalated",
    "failed": "Delivery failed",
    "in_doubt": "In doubt",
}


@dataclass(frozen=True, slots=True)
class Item:
    """One pause, as lines of text that are safe to send."""

    label: str
    is_trouble: bool
    summary: str
    note: str
    graph: str
    thread: str
    paused: str
    expires: str
    link: str


@dataclass(slots=True)
class Letters:
    """One round of mail. It reads and words each pause once, however many people are told of it."""

    items: dict[tuple[UUID, str], Item] = field(default_factory=dict)

    def write(self, user: User, bundles: Sequence[Bundle], message_id: str) -> EmailMultiAlternatives:
        items = self._items([(id, bundle.kind) for bundle in bundles for id in bundle.oldest][:LISTED])
        counts: Counter[str] = Counter()
        for bundle in bundles:
            counts[LABELS[bundle.kind]] += bundle.count
        total, site = counts.total(), settings.ENV.base_url
        subject = f"{items[0].label}: {items[0].summary}" if total == 1 else f"{total:,} pauses need you"
        context = {
            "subject": subject,
            "items": items,
            "is_digest": total > 1,
            "tally": " · ".join(f"{label}: {count:,}" for label, count in counts.items()),
            "more": f"{total - len(items):,}" if total > len(items) else "",
            "site": site,
        }
        headers = {
            "Message-ID": message_id,
            "Auto-Submitted": "auto-generated",
            "List-Unsubscribe": f"<{site}/account/>",
        }
        text = render_to_string("mail/news.txt", context)
        mail = EmailMultiAlternatives(_header(subject), text, to=[user.email], headers=headers)
        mail.attach_alternative(render_to_string("mail/news.html", context), "text/html")
        return mail

    def _items(self, wanted: list[tuple[UUID, str]]) -> list[Item]:
        kinds = {id: kind for id, kind in wanted if (id, kind) not in self.items}
        for pause in Pause.objects.filter(id__in=kinds).defer("search"):
            self.items[pause.id, kinds[pause.id]] = _item(pause, kinds[pause.id])
        return [self.items[key] for key in wanted]


def _item(pause: Pause, kind: str) -> Item:
    is_trouble = kind in TROUBLED
    return Item(
        label=LABELS[kind],
        is_trouble=is_trouble,
        summary=outlets.summary(pause).replace("`", ""),
        note=_note(pause, kind),
        graph=one_line(pause.graph, 80),
        thread=one_line(pause.thread_id, 120),
        paused=_time(pause.paused_at),
        expires="" if is_trouble or pause.signatures_given or pause.spared_at else _time(pause.expires_at),
        link=outlets.link(pause),
    )


def _note(pause: Pause, kind: str) -> str:
    """Only set phrases: the words of an agent's error could hold payload values."""
    if kind == "failed":
        return "The run did not complete. An operator must choose how it goes on."
    if kind == "in_doubt":
        return "The action may or may not have run. Nothing is repeated until an operator has checked."
    if pause.signatures_given:
        return f"It has {pause.signatures_given} of {pause.signatures_needed} signatures."
    if pause.problem:
        return "It cannot be approved as it is. Its page says why."
    if kind == "escalated" and pause.spared_at:
        return "It is overdue, but the sweep could not safely end its thread."
    return "An earlier verdict no longer applies. Its page says why." if kind == "revised" else ""


def _time(at: datetime | None) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if at else ""


def _header(text: str) -> str:
    """A mail reader would decode "=?…?=" into other text, line breaks included."""
    return one_line(text, 160).replace("=?", "= ?")
