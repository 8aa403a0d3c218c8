"""Whether what a node asks now is what was reviewed."""

from dataclasses import dataclass
from typing import Literal, Self

from reviews.payloads.diff import without
from reviews.payloads.encoding import digest
from reviews.payloads.proposals import actions_of
from reviews.payloads.values import Value

Likeness = Literal["same", "tolerated", "drifted"]


@dataclass(frozen=True, slots=True)
class Reviewed:
    digest: str
    may_differ: tuple[str, ...] = ()
    digest_of_the_rest: str = ""
    names: tuple[str | None, ...] | None = None  # set where the node acts on the payload that comes back
    rejected: bool = False  # a reject runs nothing, whatever is asked

    @classmethod
    def of(
        cls, payload: Value, may_differ: tuple[str, ...], *, returned: bool, rejected: bool = False
    ) -> Self:
        rest = digest(without(payload, may_differ)) if may_differ else ""
        return cls(digest(payload), may_differ, rest, _names(payload) if returned else None, rejected)

    def compare(self, asked: Value) -> Likeness:
        if digest(asked) == self.digest:
            return "same"
        if self.rejected or self.names == _names(asked):
            return "tolerated"
        if self.may_differ and digest(without(asked, self.may_differ)) == self.digest_of_the_rest:
            return "tolerated"
        return "drifted"


def _names(payload: Value) -> tuple[str | None, ...]:
    return tuple(action.name for action in actions_of(payload))
