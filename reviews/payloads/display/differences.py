"""Before and after, as HTML."""

import re
from difflib import SequenceMatcher
from os.path import commonprefix

from reviews.payloads.diff import MISSING, Change, changes
from reviews.payloads.display import markup, tree
from reviews.payloads.proposals import actions_of
from reviews.payloads.values import Path, Value

MOST_CHANGES = 300
_CONTEXT = 300  # characters kept on either side of the changes in a long text
_MOST_WORDS = 1500  # SequenceMatcher is quadratic
_WORD = re.compile(r"\s+|\w+|.")


def diff(before: Value, after: Value, heads: tuple[str, str] = ("Before", "After")) -> str:
    """A table of what differs, or "" if nothing does."""
    if not (found := changes(before, after)):
        return ""
    actions = actions_of(after)
    # Fields are named from their action's arguments, as in the payload's own table.
    names: dict[Path, Path] = {a.path: (a.name,) if len(actions) > 1 else () for a in actions if a.path}
    body = "".join(_row(change, names, heads) for change in found[:MOST_CHANGES])
    if (more := len(found) - MOST_CHANGES) > 0:
        body += f'<tr><td colspan="3">{more:,} more fields differ. The payload has them all.</td></tr>'
    cells = "".join(f'<th scope="col">{markup.text(head)}</th>' for head in ("Field", *heads))
    return f'<table class="fields diff"><thead><tr>{cells}</tr></thead><tbody>{body}</tbody></table>'


def _row(change: Change, names: dict[Path, Path], heads: tuple[str, str]) -> str:
    path = change.path
    depth = next((depth for depth in range(len(path)) if path[:depth] in names), None)
    name = path if depth is None else (*names[path[:depth]], *path[depth:])
    cells = zip(heads, _sides(change.before, change.after), strict=True)
    shown = "".join(f'<td data-head="{markup.text(head)}">{side}</td>' for head, side in cells)
    return f'<tr><th scope="row">{tree.name_of(name)}</th>{shown}</tr>'


def _sides(before: Value, after: Value) -> tuple[str, str]:
    if isinstance(before, str) and isinstance(after, str) and max(len(before), len(after)) > 40:
        return _texts(before, after)
    return _side(before, "del"), _side(after, "ins")


def _side(value: Value, tag: str) -> str:
    return (
        '<span class="muted">not there</span>'
        if value is MISSING
        else f"<{tag}>{tree.any_value(value)}</{tag}>"
    )


def _texts(before: str, after: str) -> tuple[str, str]:
    """The stretch that differs, from word to word, with some of what stands around it."""
    lead = before[: _shared(before, after)]
    lead = lead[: len(lead) - _stub(lead[:-_CONTEXT:-1])]
    tail = before[len(before) - _shared(before[len(lead) :][::-1], after[len(lead) :][::-1]) :]
    tail = tail[_stub(tail[:_CONTEXT]) :]
    old, new = (text[len(lead) : len(text) - len(tail)] for text in (before, after))
    start = f'{_unchanged(len(lead) - _CONTEXT)}<div class="block">{markup.text(lead[-_CONTEXT:])}'
    end = f"{markup.text(tail[:_CONTEXT])}</div>{_unchanged(len(tail) - _CONTEXT)}"
    one, other = _words(old, new)
    return start + one + end, start + other + end


def _shared(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071


def _stub(text: str) -> int:
    """The length of the word that a text starts with."""
    return found.end() if (found := re.match(r"\w+", text)) else 0


def _words(before: str, after: str) -> tuple[str, str]:
    if max(len(before), len(after)) > markup.LONG:
        return f"<del>{markup.block(before)}</del>", f"<ins>{markup.block(after)}</ins>"
    old, new = _WORD.findall(before), _WORD.findall(after)
    steps = [("replace", 0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _MOST_WORDS:
        steps = list(SequenceMatcher(None, old, new).get_opcodes())
    return (
        "".join(_marked(old[i:j], "" if step == "equal" else "del") for step, i, j, _, _ in steps),
        "".join(_marked(new[i:j], "" if step == "equal" else "ins") for step, _, _, i, j in steps),
    )


def _marked(words: list[str], tag: str) -> str:
    text = markup.text("".join(words))
    return f"<{tag}>{text}</{tag}>" if tag and text else text


def _unchanged(count: int) -> str:
    return f'<p class="muted">{count:,} unchanged characters</p>' if count > 0 else ""
