"""Lists of pauses: filters, search and keyset paging. A page costs the same whatever the history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import BooleanField, Count, F, Func, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from reviews.models import Pause, Status, User
from reviews.models.pauses import ANY_STATUS, IS_PENDING
from reviews.payloads.search import query_words
from reviews.workflow import access
from reviews.workflow.errors import Refused

DECIDED = "decided"  # any status but pending, the latest change first
ANY = "any"
STATUSES = (*Status.values, DECIDED, ANY)
PAGE_SIZE = 30
COUNT_CAP = 999
_SHORTEST_PREFIX = 3
_SAMPLE, _COMMON = 500, 10  # a search with this many hits at the top of a list simply reads on
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_AWAITS = """
offers <> '{}' AND (claimed_by_id = %s OR claimed_until IS NULL OR claimed_until <= %s) AND requested_by <> %s
AND (signatures_given = 0 OR NOT EXISTS (
    SELECT FROM reviews_verdict v JOIN reviews_signature s ON s.verdict_id = v.id
    WHERE v.pause_id = reviews_pause.id AND v.revision = reviews_pause.revision AND NOT void AND email = %s
))
"""


class IsAmong(Func):
    """Unlike IN, this runs its subquery first and whole."""

    template, arg_joiner = "%(expressions)s)", " = ANY ("
    output_field = BooleanField()


@dataclass(frozen=True, slots=True)
class Filters:
    status: str = Status.PENDING
    thread_id: str | None = None
    graph: str = ""
    action: str = ""
    search: str = ""
    mine: bool = False  # claimed by the reader, or assigned to them
    unclaimed: bool = False
    stale: bool = False
    due: bool = False  # those that will expire, the soonest first

    @property
    def order(self) -> str:
        """The time that the list is sorted by. Each has an index."""
        if self.status == DECIDED:
            return "-changed_at"
        return "expires_at" if self.due else "stale_at" if self.stale else "paused_at"


@dataclass(frozen=True, slots=True)
class Page:
    pauses: list[Pause]
    next: str | None  # the cursor of the page after this one


def page(
    user: User, filters: Filters, cursor: str = "", size: int = PAGE_SIZE, *, only: Sequence[str] = ()
) -> Page:
    """Raises Refused for a cursor or a status that is not one."""
    listed = after(user, filters, cursor).select_related("claimed_by")
    found = list((listed.only(*only) if only else listed)[: size + 1])
    return Page(found[:size], cursor_of(found[size - 1], filters) if len(found) > size else None)


def count(user: User, filters: Filters) -> int:
    """At most COUNT_CAP + 1, which stands for "more than COUNT_CAP"."""
    return matching(user, filters).values("status")[: COUNT_CAP + 1].count()


def after(user: User, filters: Filters, cursor: str = "") -> QuerySet[Pause]:
    """The matching pauses in order, from just past the cursor."""
    order, column = filters.order, filters.order.lstrip("-")
    descending = order != column
    found = matching(user, filters).defer("search").order_by(order, "-id" if descending else "id")
    if not cursor:
        return found
    beyond = f"(reviews_pause.{column}, reviews_pause.id) {'<' if descending else '>'} (%s, %s)"
    return found.filter(RawSQL(beyond, _position(cursor), BooleanField()))


def next_to_decide(user: User, filters: Filters, decided: Pause | None = None) -> Pause | None:
    """The first pause after `decided`, or else from the top, that waits for this person's verdict."""
    is_theirs = RawSQL(_AWAITS, [user.id, timezone.now(), user.email, user.email], BooleanField())
    for cursor in (cursor_of(decided, filters), "") if decided else ("",):
        found = after(user, filters, cursor).filter(access.decidable(user), is_theirs)
        if pause := found.only("thread_id").first():
            return pause
    return None


def is_cursor(text: str) -> bool:
    try:
        return bool(_position(text))
    except Refused:
        return False


def cursor_of(pause: Pause, filters: Filters) -> str:
    at = getattr(pause, filters.order.lstrip("-")) or _EPOCH
    return f"{(at - _EPOCH) // _TICK}.{pause.id.hex}"


def matching(user: User, filters: Filters) -> QuerySet[Pause]:
    if filters.status not in STATUSES:
        raise Refused(f"The status must be one of: {', '.join(STATUSES)}.")
    exact = {"thread_id": filters.thread_id, "graph": filters.graph or None, "action": filters.action or None}
    found = access.pauses(user)
    if not all(is_storable(text or "") for text in exact.values()):
        return found.none()
    found = found.filter(**{name: text for name, text in exact.items() if text is not None})
    broad = {ANY: ANY_STATUS, DECIDED: ~IS_PENDING}
    found = found.filter(broad.get(filters.status, Q(status=filters.status)))
    now = timezone.now()
    switches = (
        (filters.mine, Q(claimed_by=user, claimed_until__gt=now)),
        (filters.unclaimed, _unclaimed()),
        (filters.stale, Q(stale_at__lte=now)),
        (filters.due, ~Q(expires_at=None)),
    )
    found = found.filter(*(condition for is_on, condition in switches if is_on))
    return _searched(found, filters.search.strip(), filters.order)


def is_storable(text: str) -> bool:
    """PostgreSQL's text holds no NUL and no lone surrogate, so nothing stored equals a text with one."""
    return "\0" not in text and text.encode(errors="replace").decode() == text


def _unclaimed() -> Q:
    return Q(claimed_until=None) | Q(claimed_until__lte=timezone.now())


def _searched(found: QuerySet[Pause], text: str, order: str) -> QuerySet[Pause]:
    """Every word must occur. The last may be unfinished."""
    if not text:
        return found
    terms = query_words(text)
    if not terms:
        return found.filter(thread_id=text) if is_storable(text) else found.none()
    if len(terms[-1].strip("'")) >= _SHORTEST_PREFIX:
        terms[-1] += ":*"
    matches = RawSQL("search @@ %s::tsquery", [" & ".join(terms)], BooleanField())
    # The planner takes every prefix for a common one, and would walk the whole list for a rare word.
    sample = found.annotate(hit=matches).order_by(order).values("hit")[:_SAMPLE]
    if sample.aggregate(hits=Count("hit", filter=Q(hit=True)))["hits"] >= _COMMON:
        return found.filter(matches)
    # Pending and decided pauses have an index each, which a search of any status must name.
    by_index = found.filter(matches, IS_PENDING | ~IS_PENDING).values("id")
    return Pause.objects.filter(IsAmong(F("id"), ArraySubquery(by_index)))


def _position(cursor: str) -> tuple[datetime, UUID]:
    ticks, _, pause_id = cursor.partition(".")
    try:
        return _EPOCH + int(ticks) * _TICK, UUID(pause_id)
    except (ValueError, OverflowError):
        raise Refused("The cursor is not one that Pausedesk gave out. Start from the first page.") from None
