"""What the linter reports, in words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Rule = Literal["effect", "drift", "retry", "swallow", "order"]

FIXES: dict[Rule, str] = {
    "effect": "Move it below the node's last pause or into a node of its own, or decorate it with @once.",
    "drift": "Make the value in an earlier node, or pause with review() and act on the decision's payload.",
    "retry": "Ask once per run of the node, and loop back to it with a conditional edge.",
    "swallow": "Pause outside this block, catch less, or put `except GraphBubbleUp: raise` first.",
    "order": "Ask in a fixed order that depends only on the state, or give each question its own node.",
}


@dataclass(frozen=True, order=True)
class Finding:
    file: Path
    line: int
    rule: Rule
    reason: str

    @property
    def fix(self) -> str:
        return FIXES[self.rule]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: [{self.rule}] {self.reason}\n    Fix: {self.fix}"
