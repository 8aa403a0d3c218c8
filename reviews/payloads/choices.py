"""What a reviewer chose, and who stands behind it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from reviews.payloads.diff import MISSING
from reviews.payloads.specs import KINDS, Kind
from reviews.payloads.values import Value

__all__ = ["KINDS", "ActionChoice", "Choice", "Kind", "Stamp"]


@dataclass(frozen=True, slots=True)
class ActionChoice:
    """The verdict on one action of a batch. Its edits are in the choice's payload."""

    verdict: Kind
    notes: str = ""
    answer: Value = None


@dataclass(frozen=True, slots=True)
class Choice:
    """A verdict on a pause. `payload` is the whole edited payload, envelope included."""

    verdict: Kind
    notes: str = ""
    payload: Value = MISSING
    answer: Value = MISSING
    actions: tuple[ActionChoice, ...] = ()

    def to_value(self) -> dict[str, Value]:
        """A form that `encode` can store."""
        parts = {
            "verdict": self.verdict,
            "notes": self.notes,
            "payload": self.payload,
            "answer": self.answer,
            "actions": [{"verdict": a.verdict, "notes": a.notes, "answer": a.answer} for a in self.actions],
        }
        return {name: part for name, part in parts.items() if part is not MISSING}

    @classmethod
    def from_value(cls, value: dict[str, Value]) -> Self:
        return cls(**{**value, "actions": tuple(ActionChoice(**action) for action in value["actions"])})


@dataclass(frozen=True, slots=True)
class Stamp:
    verdict_id: str
    approvers: tuple[str, ...]
    decided_at: datetime
