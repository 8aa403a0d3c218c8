"""Values and rows as HTML. A value's type can be told from its look."""

import json
import re
import secrets
from collections.abc import Collection, Sequence
from html import escape

from reviews.payloads.display import markup
from reviews.payloads.display.evidence import Evidence, image_source
from reviews.payloads.display.rows import Row, Rows, is_brief
from reviews.payloads.proposals import PATH_KEYS
from reviews.payloads.text import one_line, visible
from reviews.payloads.values import CONTAINERS, SECRETS, SEQUENCES, Path, Value, as_text, label, to_json

EVIDENCE_HEADS = {"crop": "Source", "ocr": "Raw OCR text", "confidence": "Confidence"}

_NEEDS_QUOTES = re.compile(
    r"(?is)|\s.*|.*\s|true|false|null|none|nan|-?infinity|\[\]|\{\}|[-+]?[\d.]+(e[-+]?\d+)?"
)
_JOINED_SCRIPT = re.compile("[\u0590-\u0dff]")  # These scripts read badly at a fixed width.
_SQL_VERBS = r"(SELECT|INSERT|UPDATE|DELETE|WITH|ALTER|DROP|CREATE|TRUNCATE|GRANT|BEGIN)[\s;]"
_SQL_START = re.compile(rf"(?:\s|--.*\n)*+{_SQL_VERBS}")
_PATCH = re.compile(r"^@@ -\d|^--- .*\n\+\+\+ ", re.MULTILINE)
# A shebang, an indented block, an import or an assignment.
_SOURCE = re.compile(r"\A#!|[:{]\r?\n(\t| {2,}+)[^\s*\d-]|^(import|export|FROM) |^\w+ ?= ?\S", re.MULTILINE)
_CODE_KEYS = {"code", "script", "command", "cmd", "patch", "diff", "sql", "source_code", "html"}
_SQL_KEYS = {"sql", "query", "statement"}
_PROSE_KEYS = {"description", "plan", "summary", "markdown", "report", "details", "reason", "instructions"}
_LETTER_KEYS = {"body", "text", "content", "message"}
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_MOST_LISTED = 50
_MOST_INDENTED = 500_000  # characters; Python indents JSON slowly


def tree(value: Value) -> str:
    return table(list(Rows().of(value)))


def table(rows: Sequence[Row], changed: Collection[Path] = ()) -> str:
    """Rows, with a column for each kind of evidence that any of them has."""
    if len(rows) == 1 and not rows[0].name:
        return f'<div class="whole">{_cell(rows[0])}</div>'
    found = [row.evidence for row in rows if row.evidence]
    parts = [part for part in EVIDENCE_HEADS if any(getattr(one, part) is not None for one in found)]
    keys = {row.name[0] for row in rows if row.name}
    is_letter = "subject" in keys and not keys.isdisjoint(_LETTER_KEYS)
    heads = "".join(f'<th scope="col">{EVIDENCE_HEADS[part]}</th>' for part in parts)
    files = {row.name[:-1] for row in rows if row.name and row.name[-1] in PATH_KEYS}
    body = "".join(_row(row, parts, is_letter, row.name[:-1] in files, row.path in changed) for row in rows)
    kind = "evidence" if parts else "letter" if is_letter else "plain"
    return (
        f'<table class="fields {kind}"><thead><tr><th scope="col">Field</th><th scope="col">Value</th>{heads}'
        f"</tr></thead><tbody>{body}</tbody></table>"
    )


def scalar(value: Value) -> str:
    """A value on one line. Text that could pass for something else is quoted; other types are named."""
    if isinstance(value, str):
        quoted = " quoted" if _NEEDS_QUOTES.fullmatch(value) else ""
        joined = " joined" if _JOINED_SCRIPT.search(value) else ""
        return f'<bdi class="exact{quoted}{joined}">{markup.text(value)}</bdi>'
    if isinstance(value, CONTAINERS):
        return f'<span class="exact literal">{markup.text(_dumps(to_json(value)))}</span>'
    shown = f'<span class="exact literal">{markup.text(as_text(value))}</span>'
    if value is None or type(value) in (bool, int, float):
        return shown
    return f'{shown} <small class="type">{_type_name(value)}</small>'


def any_value(value: Value, key: Value = None, *, in_file: bool = False) -> str:
    if source := image_source(value):
        text = markup.block(as_text(value), "code")
        return (
            f"{_image(source, 'An image in the payload')}<details><summary>Its data</summary>{text}</details>"
        )
    if isinstance(value, str):
        return _text(value, key.lower() if isinstance(key, str) else key, in_file)
    if is_brief(value):
        return scalar(value)
    if isinstance(value, SEQUENCES) and len(value) <= _MOST_LISTED and all(map(is_brief, value)):
        return f'<ul class="items">{"".join(f"<li>{scalar(item)}</li>" for item in value)}</ul>'
    return _typed_json(value)


def raw_json(value: Value) -> str:
    return markup.block(_laid_out(to_json(value)), "code")


def name_of(path: Path) -> str:
    """A field's name, with the way to it set back."""
    whole, lead = label(path), label(path[:-1]) if len(path) > 1 and isinstance(path[-1], str) else ""
    return f'<span class="lead">{markup.text(lead)}</span>' * bool(lead) + markup.text(whole[len(lead) :])


def evidence_part(found: Evidence | None, part: str, name: str) -> str:
    if found is None or (given := getattr(found, part)) is None:
        return ""
    if part == "confidence":
        mark = ' <span class="badge warning">check</span>' if found.is_low else ""
        bar = f'<meter value="{found.share:.3f}" aria-hidden="true"></meter>'
        return f'<span class="confidence">{bar}{as_text(given)}{mark}</span>'
    if part == "crop" and (source := image_source(given)):
        return _image(source, f"Source of {name}")
    return f'<bdi class="exact">{markup.text(given)}</bdi>' if is_brief(given) else markup.block(given)


def _row(row: Row, parts: list[str], is_letter: bool, in_file: bool, is_changed: bool) -> str:
    is_low = row.evidence is not None and row.evidence.is_low
    is_body = is_letter and len(row.name) == 1 and row.name[0] in _LETTER_KEYS and isinstance(row.value, str)
    marks = {"low": is_low, "changed": is_changed, "body": is_body}
    cell = markup.block(row.value) if is_body else _cell(row, in_file=in_file)
    cell += ' <span class="badge success">edited</span>' * is_changed
    classes = " ".join(name for name, is_on in marks.items() if is_on)
    start = f'<tr class="{classes}"><th scope="row">{name_of(row.name)}</th>'
    if row.evidence is None:
        return f'{start}<td colspan="{len(parts) + 1}">{cell}</td></tr>'
    more = (
        f'<td data-head="{EVIDENCE_HEADS[part]}">{evidence_part(row.evidence, part, label(row.name))}</td>'
        for part in parts
    )
    return f"{start}<td>{cell}</td>{''.join(more)}</tr>"


def _cell(row: Row, *, in_file: bool = False) -> str:
    if not row.columns:
        return any_value(row.value, row.name[-1] if row.name else "description", in_file=in_file)
    heads = "".join(f'<th scope="col">{name_of((key,))}</th>' for key in row.columns)
    starts = {key: f'<td data-head="{escape(one_line(key, 40))}">' for key in row.columns}
    lines = (
        "".join(f"{start}{scalar(item[key]) if key in item else ''}</td>" for key, start in starts.items())
        for item in row.value
    )
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    records = f'<table class="records"><thead><tr>{heads}</tr></thead><tbody>{body}</tbody></table>'
    return f'<div class="scrolls" tabindex="0">{records}</div>'


def code_kind(value: str, key: Value, *, in_file: bool = False) -> str:
    """The class of a text that is code, or "". `in_file` says that a file's path stands beside it."""
    head = value[: markup.LONG]
    is_sql = key in _SQL_KEYS and _SQL_START.match(head.upper())
    if is_sql or (_SQL_START.match(head) and value.rstrip().endswith(";")):
        return "code sql"
    if "\n" not in value.strip() or key in _PROSE_KEYS:
        return "code" if key in _CODE_KEYS and " " in value.strip() else ""
    is_fenced = "```" in head  # a document with code in it
    if _PATCH.search(head) and not is_fenced:
        return "code patch"
    return "code" if key in _CODE_KEYS or in_file or (_SOURCE.search(head) and not is_fenced) else ""


def _text(value: str, key: Value, in_file: bool) -> str:
    if kind := code_kind(value, key, in_file=in_file):
        return markup.block(value, kind)
    is_document = value.startswith(("# ", "## ")) and "\n\n" in value
    if is_document or (key in _PROSE_KEYS and len(value.split(maxsplit=3)) > 3):
        return markup.prose(value)
    # An address or a token is read letter by letter, however long it is.
    is_line = is_brief(value) or (len(value) <= markup.LONG and " " not in value)
    return scalar(value) if is_line and "\n" not in value.strip() else markup.block(value)


def _image(source: str, caption: str) -> str:
    alt = escape(visible(caption))
    return f'<details class="crop"><summary title="Zoom"><img src="{source}" alt="{alt}"></summary></details>'


def _type_name(value: Value) -> str:
    return "secret" if isinstance(value, SECRETS) else type(value).__name__


def _typed_json(value: Value) -> str:
    """JSON, with the name of each type that it lacks after the closing quote, where no text can put one."""
    mark = secrets.token_hex(8)
    text = _laid_out(to_json(value, lambda leaf: f"{as_text(leaf)}<{mark}{_type_name(leaf)}"))
    return markup.block(re.sub(rf'<{mark}(\w+)"', r'" \1', text), "code")


def _laid_out(plain: Value) -> str:
    """Indented, or if that would be slow, with a line for each record."""
    return _dumps(plain, indent=2) if len(_dumps(plain)) <= _MOST_INDENTED else _by_lines(plain)


def _by_lines(plain: Value, depth: int = 0) -> str:
    if isinstance(plain, list):
        return "[\n" + ",\n".join(map(_ENCODER.encode, plain)) + "\n]"
    if isinstance(plain, dict) and depth < 3:
        pairs = (f"{_dumps(key)}: {_by_lines(item, depth + 1)}" for key, item in plain.items())
        return "{\n" + ",\n".join(pairs) + "\n}"
    return _dumps(plain)


def _dumps(plain: Value, indent: int | None = None) -> str:
    return json.dumps(plain, ensure_ascii=False, indent=indent)
