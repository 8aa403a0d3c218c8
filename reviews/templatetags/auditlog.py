"""Events in words, for the audit log's pages."""

from collections.abc import Iterable
from html import escape
from urllib.parse import quote

from django import template
from django.utils.safestring import SafeString

from reviews.models import Event
from reviews.payloads.display import tree
from reviews.payloads.display.sections import sections
from reviews.payloads.text import one_line
from reviews.payloads.values import Value
from reviews.templatetags.pausedesk import exact, moment, tone
from reviews.workflow.audit import Fact
from reviews.workflow.auditlog.story import SIGNING
from reviews.workflow.decide import past

register = template.Library()

_DESTRUCTIVE = ("ended", "erased")
_SAID = {
    "opened": "Paused",
    "revised": "Asked again",
    "delivered": "Verdict delivered",  # alone, it would seem to say so of a rejected email
    "erased": "Payloads erased",
}


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ").capitalize()


@register.filter
def kind_name(kind: str) -> str:
    return _SAID.get(kind) or spaced(kind)


@register.filter
def listed(fact: Fact) -> Fact:
    return ", ".join(fact) if isinstance(fact, list) else fact


@register.filter
def happened(event: Event) -> str:
    facts = event.facts
    if event.kind not in SIGNING or "approvers" not in facts:
        return kind_name(event.kind)
    verdict, in_part, count = facts["verdict"], facts.get("in_part", False), len(facts["approvers"])
    if event.kind == "signed":
        said = "edited and signed" if verdict == "edit" and count == 1 else "signed"
    elif verdict == "edit" and count > 1:  # The edit was the first signer's.
        said = f"{past('approve', in_part)} as edited"
    else:
        said = past(verdict, in_part)
    needed = max(facts["needed"], count)
    return said.capitalize() + (f" ({count} of {needed})" if needed > 1 else "")


@register.filter
def event_tone(event: Event) -> str:
    return "warning" if event.kind in _DESTRUCTIVE else tone(event.kind)


@register.filter
def as_reviewed(payload: Value) -> list[tuple[str, str, SafeString]]:
    """The review page's sections: each with its action's name in a batch, its description and its table."""
    found = sections(payload)
    names = [part.action.name or "" if part.action else "" for part in found]
    is_batch = sum(map(bool, names)) > 1
    return [
        (name if is_batch else "", part.description, SafeString(tree.table(part.rows) if part.rows else ""))
        for name, part in zip(names, found, strict=True)
    ]


@register.simple_tag
def event_rows(events: Iterable[Event]) -> SafeString:
    return SafeString("".join(map(_row, events)))


def _row(event: Event) -> str:
    about = escape(event.facts.get("email") or event.facts.get("webhook", ""))
    if event.thread_id:
        named = " · ".join(filter(None, (event.graph, event.action)))
        address = f"/audit/?thread_id={quote(event.thread_id, '')}"
        link = f'<a href="{address}">{exact(one_line(event.thread_id, 80))}</a>'
        about = f'{link} <bdi class="muted">{escape(named)}</bdi>'
    return (
        f'<tr><th scope="row"><a class="badge {event_tone(event)}" href="/audit/{event.seq}/">'
        f"{escape(happened(event))}</a></th><td>{escape(event.actor)}</td><td>{about}</td>"
        f'<td class="muted">{moment(event.at)}</td><td class="muted">{event.seq}</td></tr>'
    )
