"""Whether one name may have been meant for another."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

LONGEST = 128
_NAMESPACE = re.compile(r"__|[.:/]")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Words that a tool's name gains on its way into a request for approval.
_TRIMMINGS = {"action", "approval", "approve", "confirm", "confirmation", "node", "request", "review", "tool"}


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", _HUMP.sub(" ", unicodedata.normalize("NFKC", name)).casefold())


def letters(name: str) -> str:
    """What stays the same from wire_transfer to wireTransfer and "Wire transfer"."""
    return "".join(words(name))


def alike(one: str, other: str) -> bool:
    """The same but for case, punctuation, a namespace, the order of words or a slip of the fingers."""
    return max(len(one), len(other)) <= LONGEST and _alike(one, other)


@lru_cache(maxsize=4096)  # An import asks the same of every pause.
def _alike(one: str, other: str) -> bool:
    if letters(one) == letters(other):
        return True
    pairs = ((one, other), (_NAMESPACE.split(one)[-1], other), (one, _NAMESPACE.split(other)[-1]))
    return any(_match(_core(a), _core(b)) for a, b in pairs)


def _core(name: str) -> list[str]:
    return [word for word in words(name) if word not in _TRIMMINGS]


def _match(one: list[str], other: list[str]) -> bool:
    if len(one) != len(other):
        a, b = "".join(one), "".join(other)
        return abs(len(a) - len(b)) <= 1 and _is_slip(a, b, 0.85)
    return bool(one) and (sorted(one) == sorted(other) or all(map(_is_slip, one, other)))


def _is_slip(one: str, other: str, likeness: float = 0.75) -> bool:
    """Other numbers make another name, and so does a prefix: get and set, lock and unlock."""
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    if sorted(one) == sorted(other) or one[1:] == other or one == other[1:]:
        return True
    if one[:1] != other[:1]:
        return len(one) > 3 and one[1:] == other[1:]
    return SequenceMatcher(None, one, other).ratio() >= likeness
