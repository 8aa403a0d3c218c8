"""What an operator is shown of a pause that went wrong, or whose thread they are about to end."""

import re
from dataclasses import dataclass

from reviews.models import Pause
from reviews.workflow.errors import Refused
from reviews.workflow.operating import recover

_EXCEPTION = re.compile(r"^[\w.]+(?:: .*)?$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Recovery:
    trouble: recover.Trouble | None
    unread: str = ""  # why there is no `trouble`

    @property
    def error_line(self) -> str:
        """The line of the traceback that names the exception. Notes may follow it."""
        error = self.trouble.error if self.trouble else ""
        return str([error.strip().rpartition("\n")[2], *_EXCEPTION.findall(error)][-1])


def recovery_of(pause: Pause) -> Recovery:
    try:
        return Recovery(recover.trouble(pause))
    except Refused as refusal:
        return Recovery(None, str(refusal))
