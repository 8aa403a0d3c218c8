"""The queue as the address describes it. Every link and form on the desk carries it along."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self
from urllib.parse import urlencode

from django.http import HttpRequest

from reviews.models import Pause, Status, User
from reviews.views.given import one_of, typed_line
from reviews.workflow import queue
from reviews.workflow.links import thread_path

CHIPS = {"": "All", "mine": "Mine", "unclaimed": "Unclaimed", "due": "Due soon"}
SHOWS = CHIPS | {"stale": "Stale", "decided": "Decided", "failed": "Failed", "in_doubt": "In doubt"}
_STATUSES = (queue.DECIDED, Status.FAILED, Status.IN_DOUBT)
_LONGEST = 500


class Chip(NamedTuple):
    label: str
    url: str
    is_on: bool


@dataclass(frozen=True, slots=True)
class Listing:
    show: str = ""
    graph: str = ""
    action: str = ""
    q: str = ""
    after: str = ""

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        """What makes no sense is ignored."""
        given = {f.name: typed_line(request.GET.get(f.name, "")[:_LONGEST]) for f in fields(cls)}
        given["show"] = one_of(SHOWS, given["show"]) or ""
        given["after"] = given["after"] if queue.is_cursor(given["after"]) else ""
        return cls(**given)

    @property
    def filters(self) -> queue.Filters:
        return queue.Filters(
            status=self.show if self.show in _STATUSES else Status.PENDING,
            graph=self.graph,
            action=self.action,
            search=self.q,
            mine=self.show == "mine",
            unclaimed=self.show == "unclaimed",
            stale=self.show == "stale",
            due=self.show == "due",
        )

    @property
    def is_filtered(self) -> bool:
        return bool(self.show or self.graph or self.action or self.q)

    @property
    def is_pending(self) -> bool:
        return self.show not in _STATUSES

    @property
    def query(self) -> str:
        return urlencode({f.name: text for f in fields(self) if (text := getattr(self, f.name))})

    @property
    def inbox_url(self) -> str:
        return self.url("/")

    @property
    def first_page_url(self) -> str:
        return replace(self, after="").inbox_url

    @property
    def decided_url(self) -> str:
        return replace(self, show=queue.DECIDED, after="").inbox_url

    def url(self, path: str, **more: object) -> str:
        return with_query(path, "&".join(filter(None, (self.query, urlencode(more)))))

    def review_url(self, pause: Pause, **more: object) -> str:
        return self.url(thread_path(pause.thread_id, pause.id), **more)

    def chips(self) -> Iterator[Chip]:
        for show, label in CHIPS.items():
            yield Chip(label, replace(self, show=show, after="").inbox_url, show == self.show)

    def narrowings(self) -> Iterator[Chip]:
        """The filters that have no chip of their own, each with the address that lifts it."""
        labels = {
            "show": "" if self.show in CHIPS else SHOWS[self.show],
            "graph": self.graph,
            "action": self.action,
        }
        for name, label in labels.items():
            if label:
                yield Chip(label, replace(self, after="", **{name: ""}).inbox_url, True)

    def following(self, user: User, decided: Pause) -> str:
        """Where a verdict leads: the next pause that this person can decide, or else the inbox."""
        listing = self if self.is_pending else Listing()
        found = queue.next_to_decide(user, listing.filters, decided)
        return listing.review_url(found, done=decided.id) if found else listing.url("/", done=decided.id)


def with_query(path: str, query: str) -> str:
    return f"{path}{'&' if '?' in path else '?'}{query}" if query else path
