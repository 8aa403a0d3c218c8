"""What a webhook says, in the standard form and in Slack's."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings

from reviews.models import Event, Pause
from reviews.payloads.text import one_line
from reviews.workflow.decide import past
from reviews.workflow.notifying import letters, outlets

LABELS = letters.LABELS | {kind: kind.capitalize() for kind in ("decided", "delivered", "withdrawn", "ended")}
# Not `reason`: it can quote an agent's error.
FACTS = ("verdict", "in_part", "verdict_id", "approvers", "needed", "revision", "group", "to")


@dataclass(frozen=True, slots=True)
class Message:
    id: str  # the same on each attempt
    last_seq: int
    standard: Mapping[str, object]
    headline: str
    detail: str
    link: str

    def body(self, form: str) -> Mapping[str, object]:
        return self._for_slack() if form == "slack" else self.standard

    def _for_slack(self) -> Mapping[str, object]:
        """Slack takes <…> for a mention or a link, and reads no other markup in plain text."""
        headline, detail = (html.escape(text, quote=False) for text in (self.headline, self.detail))
        link = f"<{html.escape(self.link, quote=False)}|Open in Pausedesk>"
        return {
            "text": f"{headline}\n{detail}\n{link}",
            "mrkdwn": False,
            "unfurl_links": False,
            "blocks": [
                {"type": "section", "text": {"type": "plain_text", "text": headline, "emoji": False}},
                {
                    "type": "context",
                    "elements": [
                        {"type": "plain_text", "text": detail, "emoji": False},
                        {"type": "mrkdwn", "text": link, "verbatim": True},
                    ],
                },
            ],
        }


def of_event(event: Event) -> Message:
    pause = Pause.objects.defer("search").filter(id=event.pause_id).first() if event.pause_id else None
    summary, link = (outlets.summary(pause), outlets.link(pause)) if pause else ("", settings.ENV.base_url)
    data = {
        "seq": event.seq,
        "pause_id": str(event.pause_id),
        "thread_id": event.thread_id,
        "graph": event.graph,
        "action": event.action,
        "digest": event.digest,
        "actor": event.actor,
        "summary": summary,
        "url": link,
        **{name: event.facts[name] for name in FACTS if name in event.facts},
    }
    standard = {"type": f"pause.{event.kind}", "timestamp": event.at.isoformat(), "data": data}
    kind, in_part = event.facts.get("verdict"), event.facts.get("in_part", False)
    signers = " and ".join(event.facts.get("approvers", [event.actor]))
    verdict = f"{past(kind, in_part)} by {signers}" if kind else ""
    detail = " · ".join(one_line(part, 120) for part in (event.graph, event.thread_id, verdict) if part)
    headline = f"{LABELS[event.kind]}: {summary.replace('`', '')}"
    return Message(f"evt_{event.hash[:32]}", event.seq, standard, headline, detail, link)


def of_burst(first: Event, last_seq: int, last_at: datetime, counts: Mapping[str, int]) -> Message:
    link = f"{settings.ENV.base_url}/"
    types = {f"pause.{kind}": count for kind, count in counts.items()}
    data = {"first_seq": first.seq, "last_seq": last_seq, "counts": types, "url": link}
    standard = {"type": "digest", "timestamp": last_at.isoformat(), "data": data}
    detail = " · ".join(f"{LABELS[kind]}: {count:,}" for kind, count in counts.items())
    headline = f"{sum(counts.values()):,} updates in Pausedesk"
    return Message(f"digest_{first.hash[:32]}_{last_seq}", last_seq, standard, headline, detail, link)
