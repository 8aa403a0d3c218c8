"""One pause as its page shows it. The template reads only what it needs."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Length
from django.utils.safestring import SafeString

from reviews.models import Pause, Status, User
from reviews.models.pauses import OPEN
from reviews.payloads.choices import Choice
from reviews.payloads.diff import MISSING
from reviews.payloads.display import differences
from reviews.payloads.formats import Format
from reviews.payloads.values import Value, over_limit
from reviews.templatetags.pausedesk import headline
from reviews.views.desk.listing import Listing
from reviews.views.desk.proposal import Proposal
from reviews.views.desk.recovery import Recovery, recovery_of
from reviews.views.desk.standing import Standing
from reviews.workflow import access, contents, history
from reviews.workflow.decide import choice_of
from reviews.workflow.errors import Refused, Unavailable
from reviews.workflow.operating import recover
from reviews.workflow.terms import Terms, terms_of

_MOST_OTHERS, _LARGEST_OTHER = 4, 100_000  # bytes


class Review:
    def __init__(self, user: User, pause: Pause, listing: Listing) -> None:
        self.user, self.pause, self.listing = user, pause, listing
        self.standing = Standing(user, pause, listing)
        self.url = self.standing.url
        self.terms: Terms | None = None
        self.choice: Choice | None = None  # decided, or waiting for more signatures
        self.unshown = ""  # why the payload is not on the page
        try:
            self.terms = terms_of(pause)
            self.choice = choice_of(verdict) if (verdict := self.standing.verdict) else None
        except (contents.Erased, Unavailable) as error:
            self.terms, self.unshown = None, str(error)
        # Whatever can be approved is shown, however long that takes.
        if self.terms and set(pause.offers) <= {"reject"}:
            self.unshown = over_limit(self.terms.question.payload, len(pause.content.data or b""))

    @property
    def format(self) -> Format | None:
        return self.terms.format if self.terms else None

    @cached_property
    def proposal(self) -> Proposal | None:
        """What an approval would let run: the payload, with any edit by an earlier signer."""
        return Proposal(self.terms, self.choice) if self.terms and not self.unshown else None

    @cached_property
    def heading(self) -> str:
        return self.proposal.wording.preview if self.proposal else headline(self.pause)

    @cached_property
    def offers(self) -> set[str]:
        """The buttons that this person gets."""
        if not self.standing.may_decide or not self.format:
            return set()
        offers = set(self.pause.offers)
        if self.proposal and self.proposal.is_batch and not self.pause.problem:
            offers.add("edit")
        if self.choice:
            offers.add("approve")
        if self.standing.has_signed:
            offers.discard("approve")
        return offers & {"reject"} if self.user.email == self.pause.requested_by else offers

    @property
    def only_asks(self) -> bool:
        return "answer" in self.offers and "approve" not in self.offers

    @property
    def is_last_signature(self) -> bool:
        return self.pause.signatures_given + 1 >= self.pause.signatures_needed

    @property
    def reject_button(self) -> str:
        return self.proposal.wording.reject_button if self.proposal else "Reject it unseen"

    @property
    def why_limited(self) -> str:
        """Why this person does not get every button."""
        try:
            access.require_decider(self.user, self.pause)
        except Refused as refusal:
            return str(refusal)
        if self.user.email == self.pause.requested_by:
            return "You asked for this run, so someone else must sign it."
        return "You have signed. It now needs a different person." if self.standing.has_signed else ""

    @property
    def why_back(self) -> tuple[str, str]:
        """What happened, and apart from that any advice for the graph's author."""
        happened, start, advice = self.pause.reason.partition(" If ")
        return happened, (start + advice).strip()

    @cached_property
    def revision_diff(self) -> str:
        if self.pause.revision == 1 or not (self.terms and self.proposal):
            return ""
        if (before := history.previous_payload(self.pause)) is MISSING or over_limit(before, 0):
            return ""
        return SafeString(differences.diff(before, self.terms.question.payload, ("Earlier", "Now")))

    @cached_property
    def rejection(self) -> "Rejected | None":
        found = history.earlier_rejection(self.user, self.pause) if self.standing.is_pending else None
        if found is None:
            return None
        said = Rejected(found, Standing(self.user, found.verdict.pause, self.listing).url)
        return replace(said, notes=choice_of(found.verdict).notes) if found.verdict.content.data else said

    @cached_property
    def siblings(self) -> list["Sibling"]:
        """The thread's open pauses and those of this step, if there is more than this one."""
        is_current = Q(status__in=OPEN) | Q(checkpoint_id=self.pause.checkpoint_id)
        found = access.pauses(self.user).filter(is_current, thread_id=self.pause.thread_id)
        pauses = list(found.only("thread_id", "preview", "status").order_by("paused_at", "id"))
        if len(pauses) == 1:
            return []
        # A stale page must not put the thread's next question under the pointer.
        shown = self._shown_whole(pauses) if self.standing.is_pending else {}
        return [Sibling(pause, self.listing.review_url(pause), shown.get(pause)) for pause in pauses]

    def _shown_whole(self, siblings: list[Pause]) -> dict[Pause, "Review"]:
        beside = [pause.id for pause in siblings if pause.status == Status.PENDING and pause != self.pause]
        found = Pause.objects.filter(id__in=beside[:_MOST_OTHERS]).alias(size=Length("content__data"))
        small = found.filter(size__lte=_LARGEST_OTHER).select_related("content", "claimed_by").defer("search")
        reviews = (Review(self.user, pause, self.listing) for pause in small)
        return {review.pause: review for review in reviews if review.proposal}

    @property
    def is_plain(self) -> bool:
        """Whether the payload alone is all that there is to know before approving."""
        has_a_past = self.pause.revision > 1 or self.choice or self.rejection
        return "approve" in self.offers and not has_a_past and not self.standing.rival

    @property
    def recovery(self) -> Recovery | None:
        return recovery_of(self.pause) if self.user.is_operator else None

    @property
    def ending(self) -> str:
        return recover.ending(self.pause).consequence

    @property
    def may_end(self) -> bool:
        return (
            self.user.is_operator and self.standing.is_pending and self.pause.graph in settings.CONFIG.graphs
        )

    @property
    def may_assign(self) -> bool:
        return self.standing.may_decide or (self.user.is_operator and self.standing.is_pending)

    @property
    def may_see_state(self) -> bool:
        graph = settings.CONFIG.graphs.get(self.pause.graph)
        return self.user.is_operator or bool(graph and graph.show_state)

    @property
    def colleagues(self) -> list[str]:
        return sorted(user.email for user in access.deciders(self.pause))

    @property
    def sent(self) -> list[Value]:
        """The resume value that was recorded, in a list because it may be None or false."""
        kept = contents.read(self.standing.verdict.content) if self.standing.verdict else {}
        return [kept["resume"]] if "resume" in kept else []


@dataclass(frozen=True, slots=True)
class Sibling:
    pause: Pause
    url: str
    review: Review | None  # for the first few that wait; the rest are a link away


@dataclass(frozen=True, slots=True)
class Rejected:
    found: history.Rejection
    url: str
    notes: str = ""
