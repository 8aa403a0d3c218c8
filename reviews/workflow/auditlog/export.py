"""The two formats of an export, CSV and JSON Lines: writing them, and reading them back."""

import codecs
import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, TypeAlias

from django.http import StreamingHttpResponse
from django.utils import timezone

from reviews.workflow.auditlog.reading import Listing
from reviews.workflow.auditlog.records import COLUMNS, Record, record

Format: TypeAlias = Literal["jsonl", "csv"]

MEDIA_TYPES: dict[Format, str] = {"jsonl": "application/jsonl", "csv": "text/csv"}
_CHUNK = 256 * 1024  # characters
_LARGEST_CELL = 2**31 - 1
_JSON_COLUMNS = ("facts", "content")
_TEXT_COLUMNS = ("actor", "kind", "thread_id", "graph", "action", "verdict", "notes", "changes")

# A spreadsheet takes these for the start of a formula. With the apostrophe, adding one can be undone.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠']")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
_NEW_CELL = re.compile(r';(?=[\s"\\]*[=+\-@＝＋－＠])')
_NEEDS_QUOTING = re.compile(f'^"|[\\x00-\\x1f\\x85\\u2028\\u2029\\ud800-\\udfff]|{_NEW_CELL.pattern}')
_compact = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class NotAnExport(ValueError):
    pass


def write(listing: Listing, format: Format) -> Iterator[bytes]:
    records = (record(row, listing.user) for row in listing.rows())
    if format == "csv":
        return _chunks(chain([",".join(COLUMNS) + "\r\n"], map(_csv_line, records)))
    return _chunks(_json(one) + "\n" for one in records)


def response(listing: Listing, format: Format, *, for_spreadsheet: bool = False) -> StreamingHttpResponse:
    """Excel reads UTF-8 only after a byte order mark, which scripts would trip over."""
    name = f"pausedesk-audit-{timezone.now():%Y%m%d-%H%M%S}{'-filtered' if listing.filters.is_set else ''}"
    return StreamingHttpResponse(
        chain([codecs.BOM_UTF8] if for_spreadsheet else [], write(listing, format)),
        content_type=f"{MEDIA_TYPES[format]}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}.{format}"'},
    )


def read(file: Iterable[str]) -> Iterator[Record]:
    """Either format. Raises ValueError or csv.Error at a line that is not a record."""
    lines = (line for line in file if line.strip())
    first = next(lines, "")
    if first.startswith("{"):
        yield from map(json.loads, chain([first], lines))
    elif first:
        csv.field_size_limit(_LARGEST_CELL)
        table = csv.reader(chain([first], lines), strict=True)
        if tuple(next(table)) != COLUMNS:
            raise NotAnExport("its first line is neither an event in JSON nor the header of a CSV export")
        yield from map(_csv_record, table)


def _chunks(lines: Iterable[str]) -> Iterator[bytes]:
    held: list[str] = []
    size = 0
    for line in chain(lines, [""]):
        held.append(line)
        size += len(line)
        if size >= _CHUNK or not line:
            # Half of a surrogate pair occurs only inside a JSON string, where this is its escape.
            yield "".join(held).encode(errors="backslashreplace")
            held, size = [], 0


def _json(value: object) -> str:
    """On one line for every reader: some end a line at these three too."""
    return (
        _compact(value).replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    )


def _csv_line(one: Record) -> str:
    for name in _JSON_COLUMNS:
        one[name] = "" if one[name] is None else _json_cell(one[name])
    for name in _TEXT_COLUMNS:
        one[name] = _cell(str(one[name]))
    return '"' + '","'.join([str(cell).replace('"', '""') for cell in one.values()]) + '"\r\n'


def _json_cell(value: object) -> str:
    return _NEW_CELL.sub(r"\\u003b", _json(value))


def _cell(text: str) -> str:
    """Text with a line break becomes a JSON string: it stays in its row, and survives a re-save."""
    if _NEEDS_QUOTING.search(text):
        return _json_cell(text)
    return f"'{text}" if _FORMULA.match(text) else text


def _csv_record(cells: list[str]) -> Record:
    if len(cells) != len(COLUMNS):
        raise NotAnExport(f"it has {len(cells)} cells, not {len(COLUMNS)}")
    one: Record = dict(zip(COLUMNS, cells, strict=True))
    for name in _JSON_COLUMNS:
        one[name] = json.loads(one[name] or "null")
    for name in _TEXT_COLUMNS:
        one[name] = json.loads(one[name]) if one[name].startswith('"') else one[name].removeprefix("'")
    return one | {"seq": int(one["seq"])}
