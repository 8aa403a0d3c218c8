"""Text that shows everything it holds."""

import re

# Controls, format characters, fillers that draw nothing, and spaces that pass for the plain one.
# Tabs and line ends are left to the layout.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u2000-\u200f\u2028-\u202f\u205f-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\ufffe\uffff\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    "|\r(?!\n)"
)
_EMOJI = "[\u2190-\u2bff\U0001f000-\U0001faff]"
_JOINING = "[\u0620-\u065f\u066e-\u06d3\u0900-\u0dff]"
# Where a joiner or a selector is part of the spelling: emoji, Persian and the scripts of India.
_SPELLING = re.compile(
    f"(?<={_EMOJI})[\ufe0e\ufe0f]"
    f"|(?<={_EMOJI}|\ufe0f)\u200d(?={_EMOJI})"
    f"|(?<={_JOINING})[\u200c\u200d](?={_JOINING})"
)
_BREAKS = re.compile(r"[ \t]*(?:\r?\n[ \t]*)+|\t")


def visible(text: str) -> str:
    """Spell out invisible and direction-changing characters, as ⟨U+202E⟩."""
    return _HIDDEN.sub(_spell, text)


def _spell(found: re.Match[str]) -> str:
    return found[0] if _SPELLING.match(found.string, found.start()) else f"⟨U+{ord(found[0]):04X}⟩"


def one_line(text: str, limit: int) -> str:
    """Visible text on one line of at most `limit` characters. A cut ends in an ellipsis."""
    head = text[: limit * 4]
    line = visible(_BREAKS.sub(" ", head).strip(" "))
    return line if len(line) <= limit and len(head) == len(text) else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    """As in "1 pause" and "1,200 pauses"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
