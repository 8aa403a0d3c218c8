"""The rows of the queue. Every open page polls them, so they skip the template engine."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from html import escape
from uuid import UUID

from django.utils import timezone
from django.utils.safestring import SafeString

from reviews.models import Pause, Status, User
from reviews.payloads.display import markup
from reviews.templatetags.pausedesk import age, headline, span, tone
from reviews.views.desk.listing import Listing, with_query
from reviews.workflow import history
from reviews.workflow.decide import past
from reviews.workflow.links import thread_path
from reviews.workflow.pauses import binding

SOON = timedelta(hours=4)
FIELDS = (
    *("thread_id", "graph", "action", "preview", "status", "problem", "offers", "revision", "digest"),
    *("content", "signatures_given", "signatures_needed", "claimed_by__email", "claimed_until"),
    *("paused_at", "changed_at", "stale_at", "expires_at"),
)

Badge = tuple[str, str]  # its text and its tone


def rows(user: User, pauses: list[Pause], listing: Listing, current: Pause | None) -> SafeString:
    now, query, can_select = timezone.now(), listing.query, user.is_reviewer and listing.is_pending
    notes, made = _notes(pauses, listing), []
    for pause in pauses:
        url = with_query(thread_path(pause.thread_id, pause.id), query)
        preview = markup.sentence(headline(pause))
        name = escape(f"Select: {pause.preview}")
        box = f'<input type="checkbox" name="pause" value="{pause.id}" aria-label="{name}">'
        badges = "".join(_badge(*badge) for badge in _badges(pause, notes.get(pause.id), now))
        since = age(pause.paused_at if listing.is_pending else pause.changed_at)
        holder = pause.claimant
        who = (
            f'<span class="who">{"you" if holder == user else escape(holder.email)}</span>' if holder else ""
        )
        made.append(
            f'<li id="row-{pause.id}"><a href="{escape(url)}"{" aria-current=true" * (pause == current)}>'
            f'<span class="preview" dir="auto">{preview}</span><span class="facts">'
            f"<span>{markup.text(pause.graph) or 'no graph'} · {since}</span>{badges}{who}</span></a>"
            f"{f'<label>{box}</label>' * can_select}</li>"
        )
    return SafeString("".join(made))


def _notes(pauses: list[Pause], listing: Listing) -> dict[UUID, Badge]:
    """What a row says that its pause does not hold: its place in its thread, or its verdict."""
    if listing.is_pending:
        return {
            key: (f"{n} of {total} in this thread", "") for key, (n, total) in history.places(pauses).items()
        }
    return {
        key: (past(verdict.kind, verdict.in_part), "error" if verdict.kind == "reject" else "success")
        for key, verdict in history.verdicts(pauses).items()
    }


def _badge(text: str, kind: str) -> str:
    return f'<span class="badge {kind}">{text}</span>'


def _badges(pause: Pause, note: Badge | None, now: datetime) -> Iterator[Badge]:
    if note:
        yield note
    if pause.status != Status.PENDING:
        if not (note and pause.status == Status.DELIVERED):
            yield pause.get_status_display().lower(), tone(pause.status)
        return
    if pause.signatures_needed > 1:
        yield f"{pause.signatures_given} of {pause.signatures_needed} signatures", ""
    if pause.signatures_given and pause.digest != binding(pause):
        yield "changed by a signer", "warning"
    if pause.problem:
        yield "can only be rejected" if pause.offers else "cannot be answered", "error"
    elif "answer" in pause.offers and "approve" not in pause.offers:
        yield "question", ""
    if pause.revision > 1:
        yield "came back", "warning"
    if pause.expires_at:
        left = pause.expires_at - now
        yield f"due in {span(left)}" if left > timedelta(0) else "overdue", "warning" * (left < SOON)
    elif pause.stale_at <= now:
        yield "stale", "warning"
