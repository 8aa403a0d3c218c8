"""A value as rows, one for each field. What is not spread over rows stays whole in one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reviews.payloads.display import evidence
from reviews.payloads.display.evidence import Evidence
from reviews.payloads.values import CONTAINERS, SEQUENCES, Path, Value, label

MOST_CELLS = 3000  # Past this, a browser lays out text far sooner than a table.
_MOST_COLUMNS = 8
_DEEPEST = 8
_LONGEST_CELL = 200


@dataclass(frozen=True, slots=True)
class Row:
    """`path` leads to the value, and `name` is the path that labels it."""

    path: Path
    name: Path
    value: Value
    evidence: Evidence | None = None
    columns: tuple[Value, ...] = ()  # if the value is a list of records, to be shown as a table


class Rows:
    """`declared` is evidence by field name. What finds its field is removed from `unplaced`."""

    def __init__(self, declared: Mapping[str, Evidence] | None = None) -> None:
        self.unplaced = dict(declared or {})
        self._room = MOST_CELLS

    def of(
        self, value: Value, path: Path = (), name: Path = (), given: Evidence | None = None
    ) -> Iterator[Row]:
        given = given or self._declared(name)
        if given or not isinstance(value, CONTAINERS) or len(name) >= _DEEPEST:
            yield Row(path, name, value, given)
        elif isinstance(value, dict) and self._takes(len(value)):
            yield from self._fields(value, path, name)
        elif isinstance(value, SEQUENCES) and len(value) <= self._room:
            yield from self._items(list(value), path, name)
        else:
            yield Row(path, name, value)

    def _fields(self, mapping: dict[Value, Value], path: Path, name: Path) -> Iterator[Row]:
        own, rest = evidence.take(mapping) if "value" in mapping else (None, mapping)
        if own:
            yield Row((*path, "value"), name or ("value",), rest.pop("value"), own)
        found, rest = evidence.beside(rest)
        for key, item in rest.items():
            yield from self.of(item, (*path, key), (*name, key), found.get(key))

    def _items(self, items: list[Value], path: Path, name: Path) -> Iterator[Row]:
        has_evidence = any(key.startswith((f"{label(name)}[", f"{label(name)}.")) for key in self.unplaced)
        if not has_evidence and (columns := _columns(items)):
            yield Row(path, name, items, columns=columns if self._takes(len(items) * len(columns)) else ())
        elif (has_evidence or not all(map(is_brief, items))) and self._takes(len(items)):
            for index, item in enumerate(items):
                yield from self.of(item, (*path, index), (*name, index))
        else:
            yield Row(path, name, items)

    def _declared(self, name: Path) -> Evidence | None:
        if not self.unplaced or not name:
            return None
        return self.unplaced.pop(label(name), None) or self.unplaced.pop(".".join(map(str, name)), None)

    def _takes(self, cells: int) -> bool:
        fits = 0 < cells <= self._room
        self._room -= cells * fits
        return fits


def is_brief(value: Value) -> bool:
    if isinstance(value, str | bytes):
        return len(value) <= _LONGEST_CELL
    return not isinstance(value, CONTAINERS) or not value


def _columns(items: list[Value]) -> tuple[Value, ...]:
    """The keys of a list of flat records, such as line items."""
    if not all(isinstance(item, dict) and all(map(is_brief, item.values())) for item in items):
        return ()
    columns = tuple(dict.fromkeys(key for item in items for key in item))
    is_extraction = "value" in columns and "confidence" in columns
    is_plain = all(isinstance(key, str) for item in items for key in item)
    return columns if len(columns) <= _MOST_COLUMNS and is_plain and not is_extraction else ()
