"""What a check found, and how it is printed."""

from dataclasses import dataclass
from textwrap import indent
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["ok", "note", "warn", "FAIL"]
    text: str
    mend: str = ""

    def __str__(self) -> str:
        lines = f"{self.level:6}{self.text}\n{indent(self.mend.rstrip(), ' ' * 6)}".rstrip()
        # Names and errors come from threads and from the project, and must not steer the terminal.
        return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in lines)
