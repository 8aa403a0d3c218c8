"""Checking the chain, in the table or in an export."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from reviews.models import Event
from reviews.workflow import contents
from reviews.workflow.audit import GENESIS, hash_of, hashed_fields
from reviews.workflow.auditlog import export, rows
from reviews.workflow.auditlog.erase import ERASED
from reviews.workflow.auditlog.records import COLUMNS, UNHASHED, Record, summary
from reviews.workflow.errors import Refused

_KEYS = frozenset(COLUMNS)
_HASHED = tuple(name for name in COLUMNS if name not in UNHASHED)


class Broken(Refused):
    """The message names the first bad event."""


@dataclass(slots=True)
class Chain:
    """What has been verified so far."""

    earlier_head: str = ""  # a hash that must occur, until it has
    count: int = 0
    seq: int = 0
    hash: str = GENESIS
    unchecked: int = 0  # contents that were erased or withheld
    _unexplained: dict[str, int] = field(default_factory=dict)  # by thread, the first erased content

    def follow(self, fields: Record, hash: str, is_erased: bool, hint: str = "") -> None:
        seq = fields["seq"]
        if seq != self.seq + 1:
            raise Broken(
                f"Event {self.seq + 1} is missing or out of order: event {seq} is in its place.{hint}"
            )
        self.take(fields, hash, is_erased)
        if is_erased:
            self._unexplained.setdefault(fields["thread_id"], seq)
        elif fields["kind"] == ERASED:
            self._unexplained.pop(fields["thread_id"], None)

    def take(self, fields: Record, hash: str, is_unchecked: bool) -> None:
        seq = fields["seq"]
        if hash_of(fields) != hash:
            raise Broken(f"Event {seq} was altered: its hash does not match its fields.")
        if seq == self.seq + 1 and fields["previous"] != self.hash:
            raise Broken(
                f"Event {self.seq or seq} was replaced: event {seq} does not carry the hash before it."
            )
        self.count, self.seq, self.hash = self.count + 1, seq, hash
        self.unchecked += is_unchecked
        if self.earlier_head in (hash, fields["previous"]):
            self.earlier_head = ""

    def finish(self) -> "Chain":
        if self._unexplained:
            seq = min(self._unexplained.values())
            raise Broken(f"Event {seq} has lost its content, and no later event records an erasure.")
        if self.earlier_head not in ("", GENESIS):
            raise Broken(
                f"No event has the hash {self.earlier_head}. "
                f"The log was cut after event {self.seq}, or rewritten, or the hash is of another log."
            )
        return self


def table(earlier_head: str = "") -> Chain:
    chain = Chain(earlier_head)
    for row in rows.everything():
        try:
            is_erased, damage = rows.stored(row) is None and bool(row.content_digest), None
        except rows.Damaged as error:
            is_erased, damage = False, error
        chain.follow(hashed_fields(row), row.hash, is_erased)
        if damage:
            raise Broken(f"The content of event {row.seq} {damage}.")
    return chain.finish()


def whole_export(file: Iterable[str], earlier_head: str = "") -> Chain:
    """Needs no database."""
    chain, hint = Chain(earlier_head), " If this export was filtered, or made by a reviewer, add --filtered."
    for one in _records(file):
        chain.follow(
            {name: one[name] for name in _HASHED}, one["hash"], one["content_state"] == "erased", hint
        )
        if one["content_state"] == "withheld":
            raise Broken(f"The content of event {one['seq']} was withheld.{hint}")
        _check_content(one)
    return chain.finish()


def filtered_export(file: Iterable[str]) -> Chain:
    """Whoever alters a lone event can hash it again, so each is compared with the table."""
    chain, records = Chain(), _records(file)

    def checked() -> Iterator[tuple[int, str]]:
        for one in records:
            if one["seq"] <= chain.seq:
                raise Broken(f"Event {one['seq']} is out of order: it comes after event {chain.seq}.")
            is_unchecked = one["content_state"] in ("erased", "withheld")
            chain.take({name: one[name] for name in _HASHED}, one["hash"], is_unchecked)
            _check_content(one)
            yield one["seq"], one["hash"]

    links = checked()
    while batch := dict(islice(links, rows.BATCH)):
        known = dict(Event.objects.filter(seq__in=batch).values_list("seq", "hash"))
        if strangers := [seq for seq, hash in batch.items() if known.get(seq) != hash]:
            raise Broken(f"Event {strangers[0]} is not the event of that number in the table.")
    return chain.finish()


def _records(file: Iterable[str]) -> Iterator[Record]:
    last = None
    try:
        for last_read in export.read(file):
            if not (
                isinstance(last_read, dict) and last_read.keys() == _KEYS and type(last_read["seq"]) is int
            ):
                raise export.NotAnExport("it does not have the fields of an event")
            yield last_read
            last = last_read["seq"]
    except UnicodeDecodeError:
        raise Broken("The file is not UTF-8. Export it again with --output, or save it as UTF-8.") from None
    except (ValueError, RecursionError, csv.Error) as error:
        place = "The file" if last is None else f"The line after event {last}"
        raise Broken(f"{place} cannot be read: {error}.") from None
    if last is None:
        raise Broken("The file holds no event.")


def _check_content(one: Record) -> None:
    seq, state, content = one["seq"], one["content_state"], one["content"]
    if state == "damaged":
        raise Broken(f"The content of event {seq} could not be read when this export was made.")
    if state == "kept":
        salt = str(one["salt"])
        is_intact = len(salt) == contents.SALT and contents.json_digest(salt, content) == one["json_digest"]
    else:
        is_intact = (content, one["salt"]) == (None, "") and state in (
            ("erased", "withheld") if one["content_digest"] else ("none",)
        )
    if not is_intact:
        raise Broken(f"The content of event {seq} was altered.")
    for name, text in summary(one["facts"], content).items():
        if one[name] != text:
            raise Broken(f"Event {seq} was altered, in the column {name}.")
