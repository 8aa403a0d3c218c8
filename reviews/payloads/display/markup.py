"""Text as HTML: verbatim, as code, or as Markdown."""

import re
from collections.abc import Iterator
from functools import cache
from html import escape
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
_SQL = re.compile(
    r"('[^']*'|--.*)|\b(select|from|where|and|or|not|null|is|in|join|left|inner|on|group|order|by|having|limit"
    r"|insert|into|values|update|set|delete|drop|truncate|alter|create|table|grant|as|with|returning|union)\b",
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
        return f'<div class="block {kind}">{_sql(raw) if kind == "code sql" else text(raw)}</div>'
    pieces = "".join(f"<div>{text(piece)}</div>" for piece in _pieces(raw))
    return (
        f'<div class="block long {kind}" tabindex="0">{pieces}</div>'
        f'<p class="muted">{len(raw):,} characters. All are in the box above, which scrolls.</p>'
    )


def prose(raw: str) -> str:
    """Markdown with its source at hand. It loads nothing, and each link shows where it leads."""
    if len(raw) > 3 * LONG or not _MARKDOWN.search(raw):
        return block(raw)
    import nh3

    html = nh3.clean(
        _markdown(breaks=not raw.startswith("#")).render(raw),
        tags=_PROSE_TAGS,
        attributes={"a": {"href"}, "ol": {"start"}},
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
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


@cache
def _markdown(*, breaks: bool) -> "MarkdownIt":
    """The lines of a note end where its writer meant them to. Those of a document are only wrapped."""
    from markdown_it import MarkdownIt

    # A reference's definition would vanish from the page.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": breaks})
    return parser.enable(["table", "strikethrough"]).disable(["image", "reference"])
