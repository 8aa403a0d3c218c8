"""Where a pause stands now, beside what its page showed. It reads no payload, so it can be polled."""

from dataclasses import dataclass
from functools import cached_property

from reviews.models import Pause, Status, User, Verdict
from reviews.models.pauses import TROUBLED
from reviews.templatetags.pausedesk import tone
from reviews.views.desk.listing import Listing
from reviews.workflow import access
from reviews.workflow.decide import past, signers, standing_verdict
from reviews.workflow.pauses import binding


@dataclass
class Standing:
    user: User
    pause: Pause
    listing: Listing
    seen: str = ""  # the `mark` of the page that is open, if this is not a new one

    @property
    def mark(self) -> str:
        return f"{self.pause.digest}.{self.pause.status}.{bool(self.pause.problem):d}"

    @property
    def url(self) -> str:
        return self.listing.review_url(self.pause)

    @property
    def is_pending(self) -> bool:
        return self.pause.status == Status.PENDING

    @property
    def is_troubled(self) -> bool:
        return self.pause.status in TROUBLED

    @property
    def has_moved(self) -> bool:
        return self.seen not in ("", self.mark)

    @property
    def has_proposal(self) -> bool:
        """Whether a signer has put something other than a plain approval to the next one."""
        return self.is_pending and self.pause.digest != binding(self.pause)

    @cached_property
    def verdict(self) -> Verdict | None:
        return standing_verdict(self.pause) if self.pause.signatures_given else None

    @cached_property
    def signers(self) -> list[str]:
        return signers(self.verdict) if self.verdict else []

    @property
    def has_signed(self) -> bool:
        return self.user.email in self.signers

    @property
    def decided(self) -> str:
        """Who did what: "Rejected by ana@example.com"."""
        if not self.verdict:
            return ""
        names = " and ".join("you" if email == self.user.email else email for email in self.signers)
        return f"{past(self.verdict.kind, self.verdict.in_part).capitalize()} by {names}"

    @property
    def tone(self) -> str:
        """Green would make a delivered reject look like an action that ran."""
        is_reject = self.verdict is not None and self.verdict.kind == "reject"
        return "" if is_reject and self.pause.status == Status.DELIVERED else tone(self.pause.status)

    @cached_property
    def may_decide(self) -> bool:
        return self.is_pending and access.may_decide(self.user, self.pause)

    @property
    def rival(self) -> User | None:
        return self.pause.claimant if self.pause.claimant != self.user else None
