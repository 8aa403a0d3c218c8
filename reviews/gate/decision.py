"""What `review()` returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, Literal, TypeVar

from reviews.gate.errors import Rejected

T = TypeVar("T")


@dataclass(frozen=True)
class Decision(Generic[T]):
    """True when approved, with or without edits. False when rejected."""

    action: str
    verdict: Literal["approve", "edit", "reject"]
    approvers: tuple[str, ...]
    notes: str
    verdict_id: str | None
    decided_at: datetime | None
    _payload: T = field(repr=False)
    _in_tool: bool = field(default=False, repr=False)

    def __bool__(self) -> bool:
        return self.approved

    @property
    def approved(self) -> bool:
        return self.verdict != "reject"

    @property
    def edited(self) -> bool:
        return self.verdict == "edit"

    @property
    def approver(self) -> str | None:
        """Whoever signed last."""
        return self.approvers[-1] if self.approvers else None

    @property
    def payload(self) -> T:
        """The payload as it was reviewed, edits included. Raises Rejected if it was rejected."""
        if self.approved:
            return self._payload
        kind = Rejected
        if self._in_tool:
            from reviews.gate.tools import ToolRejected

            kind = ToolRejected
        notes = f" Notes: {self.notes}" if self.notes else ""
        raise kind(
            f"A reviewer rejected {self.action}, so it was not done.{notes}", self.notes, self.approvers
        )
