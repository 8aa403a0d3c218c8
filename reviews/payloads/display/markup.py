"""Text as HTML: verbatim, as code, or as Markdown."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from html import escape, unescape
from typing import TYPE_CHECKING

from reviews.payloads.text import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LONG = 20_000  # characters; a longer text is laid out in pieces, as the reader scrolls to them

_SPELLED = re.compile(r"⟨U\+[0-9A-F]{4,5}⟩")
_NAME = re.compile(r"`([^`]+)`")
_MOST_MARKS = 500
_MARKDOWN = re.compile(r"^(#{1,6} |[-*] |\d+\. |> |```|\|.+\|)|\*\*\S|\]\(https?:|`\w", re.MULTILINE)
_HEADING = re.compile(r"<(/?)h([1-6])>")
# What Markdown must not swallow: words, numbers, `__names__`, globs, and the plus of a diff or a sum.
_MEANING = re.compile(r"__\w+__|[^\W_]+|/\*|\\(?![\n\\*_`|])|\+")
_FENCE = re.compile(r"^ *```[\w+-]+$", re.MULTILINE)
_EMPHASIS = re.compile(r"</?(em|strong|s)>")
_TAG = re.compile(r"</?\w+")
_SQL = re.compile(
    r"('[^']*'|--[^\r\n]*)|\b(select|from|where|and|or|not|null|is|in|join|left|inner|on|group|order|by|having|limit"
    r"|insert|into|values|update|set|delete|drop|truncate|alter|create|table|grant|as|with|returning|union"
    r"|begin|commit|rollback|add|column|index|rename|cascade)\b",
    re.IGNORECASE,
)
_PROSE_TAGS = {
    *("p", "br", "hr", "strong", "em", "s", "code", "pre", "blockquote", "ul", "ol", "li", "a"),
    *("table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"),
}


def text(raw: str) -> str:
    """Verbatim, with hidden characters spelled out and marked."""
    shown = visible(raw)
    return escape(raw) if len(shown) == len(raw) else _marked(escape(shown))


def sentence(raw: str) -> str:
    return _NAME.sub(r"<code>\1</code>", text(raw))


def block(raw: str, kind: str = "") -> str:
    """Lines of text. Each takes its own direction, except in code."""
    if len(raw) <= LONG:
        return f'<div class="block {kind}">{_COLOURED.get(kind, text)(raw)}</div>'
    pieces = "".join(f"<div>{text(piece)}</div>" for piece in _pieces(raw))
    return (
        f'<div class="block long {kind}" tabindex="0">{pieces}</div>'
        f'<p class="muted">{len(raw):,} characters. All are in the box above, which scrolls.</p>'
    )


def prose(raw: str) -> str:
    """Markdown with its source at hand. It loads nothing, and each link shows where it leads.

    Text that Markdown would alter, as it turns 3*4*5 into 345, is shown verbatim instead.
    """
    if len(raw) > 3 * LONG or not _MARKDOWN.search(raw):
        return block(raw)
    import nh3

    parser = _markdown(breaks=not raw.startswith("#"))
    tokens = parser.parse(raw)
    for token in tokens:
        if token.type == "list_item_open" and token.info:
            token.attrs["value"] = token.info  # A browser would renumber the list.
    html = nh3.clean(
        parser.renderer.render(tokens, parser.options, {}),
        tags=_PROSE_TAGS,
        attributes={"*": set(), "a": {"href"}, "li": {"value"}},
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    kept = unescape(_TAG.sub(" ", _EMPHASIS.sub("", html)))
    if Counter(_MEANING.findall(_FENCE.sub("", raw))) - Counter(_MEANING.findall(kept)):
        return block(raw)
    # A payload's headings are not the page's.
    html = _HEADING.sub(lambda tag: "</p>" if tag[1] else f'<p class="heading h{tag[2]}">', html)
    source = f"<details><summary>Markdown source</summary>{block(raw, 'code')}</details>"
    return f'<div class="prose">{visible(html)}</div>{source}'


def _marked(html: str) -> str:
    return _SPELLED.sub(r'<mark class="hidden-character">\g<0></mark>', html, count=_MOST_MARKS)


def _pieces(raw: str) -> Iterator[str]:
    start = 0
    while start < len(raw):
        end = start + LONG
        if end < len(raw):
            end = raw.rfind("\n", start + LONG // 2, end) + 1 or end
        yield raw[start:end]
        start = end


def _sql(raw: str) -> str:
    parts = _SQL.split(raw)  # plain text, then a string or a comment, then a keyword, and so on
    return "".join(f"<b>{part}</b>" if n % 3 == 2 else text(part) for n, part in enumerate(parts) if part)


def _patch(raw: str) -> str:
    added = re.sub(r"(?m)^\+[^\r\n]*", r"<ins>\g<0></ins>", text(raw))
    return re.sub(r"(?m)^-[^\r\n]*", r"<del>\g<0></del>", added)


_COLOURED = {"code sql": _sql, "code patch": _patch}


@cache
def _markdown(*, breaks: bool) -> "MarkdownIt":
    """The lines of a note end where its writer meant them to. Those of a document are only wrapped."""
    from markdown_it import MarkdownIt

    # A reference's definition would vanish from the page.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": breaks})
    return parser.enable(["table", "strikethrough"]).disable(["image", "reference"])
