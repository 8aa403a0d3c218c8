"""Times, links and values, for every page."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.config import keys
from reviews.models import Pause
from reviews.payloads.display import differences, markup
from reviews.payloads.display import tree as trees
from reviews.payloads.values import Value, as_text
from reviews.workflow.links import thread_path
from reviews.workflow.queue import COUNT_CAP

register = template.Library()

_LONGEST_EXCERPT = 1500
_UNITS = (("d", 86400, 2), ("h", 3600, 1), ("min", 60, 1))  # name, seconds, and the least that is said in it


@register.filter
def span(length: timedelta) -> str:
    """Rounded down: 52 min, 3 h, 4 d."""
    seconds = max(int(length.total_seconds()), 1)
    said = (f"{seconds // size} {name}" for name, size, least in _UNITS if seconds >= size * least)
    return next(said, f"{seconds} s")


@register.filter
def moment(at: datetime | None) -> str:
    """A date and time, which the page's script puts in the reader's zone."""
    return _time(at, f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC", "moment") if at else ""


@register.filter
def age(at: datetime) -> str:
    return _time(at, span(abs(timezone.now() - at)), "age")


@register.filter
def ago(at: datetime | None) -> str:
    """Either side of now: 3 h ago, in 3 h."""
    if at is None:
        return "never"
    return format_html("{} ago" if at <= timezone.now() else "in {}", age(at))


@register.filter
def exact(value: Value) -> SafeString:
    """A scalar, verbatim: hidden characters spelled out, and its direction kept from the text around it."""
    return SafeString(f'<bdi class="exact">{markup.text(as_text(value))}</bdi>')


@register.filter
def sentence(text: str) -> SafeString:
    """A preview or a button, with its `names` as code."""
    return SafeString(markup.sentence(text))


@register.filter
def headline(pause: Pause) -> str:
    """What a pause is listed as. An erasure takes its preview away."""
    return pause.preview or "An admin erased this pause’s payload."


@register.filter
def prose(text: str) -> SafeString:
    return SafeString(markup.prose(text))


@register.filter
def code(text: str) -> SafeString:
    return SafeString(markup.block(text, "code"))


@register.filter
def excerpt(value: Value) -> SafeString:
    """For what is context, and not under review. A long one is folded."""
    html = markup.block(value) if isinstance(value, str) else trees.raw_json(value)
    folded = f"<details><summary>A long message</summary>{html}</details>"
    return SafeString(html if len(html) <= _LONGEST_EXCERPT else folded)


@register.filter
def tree(value: Value) -> SafeString:
    """Any value, field by field."""
    return SafeString(trees.tree(value))


@register.filter
def raw_json(value: Value) -> SafeString:
    return SafeString(trees.raw_json(value))


@register.simple_tag
def diff(before: Value, after: Value, was: str = "Before", now: str = "After") -> SafeString:
    return SafeString(differences.diff(before, after, (was, now)))


@register.filter
def thread_url(thread_id: str, pause_id: UUID | None = None) -> str:
    return thread_path(thread_id, pause_id)


@register.filter
def toml_key(name: str) -> str:
    return keys.key(name)


@register.filter
def capped(count: int) -> str:
    return f"{COUNT_CAP}+" if count > COUNT_CAP else str(count)


@register.filter
def tone(status: str) -> str:
    """The class of a status's badge or notice."""
    return {"delivered": "success", "failed": "error", "in_doubt": "warning"}.get(status, "")


@register.simple_tag
def is_demo() -> bool:
    return bool(settings.DEMO)


def _time(at: datetime, text: str, kind: str) -> SafeString:
    stamp = at.astimezone(UTC).isoformat(timespec="seconds")
    return SafeString(f'<time datetime="{stamp}" data-{kind}>{text}</time>')
