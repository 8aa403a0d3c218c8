"""Text as HTML. Everything that leaves this module is escaped."""

import re
from html import escape

from reviews.payloads.text import visible

_SPELLED = re.compile(r"⟨U\+[0-9A-F]{4,5}⟩")
_NAME = re.compile(r"`([^`]+)`")
_MOST_MARKS = 2000


def text(raw: str) -> str:
    """Verbatim, with hidden characters spelled out and marked."""
    shown = visible(raw)
    if len(shown) == len(raw):
        return escape(raw)
    return _SPELLED.sub(r'<mark class="hidden-character">\g<0></mark>', escape(shown), _MOST_MARKS)


def sentence(raw: str) -> str:
    return _NAME.sub(r"<code>\1</code>", text(raw))
