"""The words by which a pause is found. Queries go through the same function."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice

from reviews.payloads.values import CONTAINERS, SECRETS, Value, as_text

MAX_WORDS = 4000
MAX_WORD_LENGTH = 64
_MAX_QUERY_WORDS = 16
_MAX_VALUES = 20_000
_MAX_CHARACTERS = 200_000

# Thai, Lao, Khmer, kana, Han and Hangul, where a space does not end each word.
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(r"[^\W_]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_DATA_URL = re.compile(r"\bdata:(?:[\w.+-]+/[\w.+-]+)?(?:;[\w=.+-]+){0,5},\S*", re.IGNORECASE)
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_SECRET_KEY = re.compile(r"(?:password|passphrase|secret|token|api[_-]?key|authorization)$", re.IGNORECASE)


def words(*values: Value) -> list[str]:
    """Distinct tokens of letters and digits, folded for case and accents. Keys and secrets are left out."""
    # Short values come first, so that one long text cannot crowd out an order number.
    texts = sorted(_texts(values), key=len)
    text = _DATA_URL.sub(" ", " ".join(texts)[:_MAX_CHARACTERS])
    found = _ASCII_WORD.findall(text.lower()) if text.isascii() else _tokens(text)
    return list(dict.fromkeys(word[:MAX_WORD_LENGTH] for word in islice(dict.fromkeys(found), MAX_WORDS)))


def query_words(text: str) -> list[str]:
    """The words of a search, quoted for a tsquery. None of them can hold a quote."""
    return [f"'{word}'" for word in words(text)[:_MAX_QUERY_WORDS]]


def _texts(values: tuple[Value, ...]) -> Iterator[str]:
    queue = list(values)
    for value in queue:
        if isinstance(value, str):
            yield value[:_MAX_CHARACTERS]
        elif isinstance(value, CONTAINERS):
            items: Iterable[Value] = value
            if isinstance(value, dict):
                items = (v for k, v in value.items() if not (isinstance(k, str) and _SECRET_KEY.search(k)))
            queue.extend(islice(items, max(_MAX_VALUES - len(queue), 0)))
        elif value is not None and not isinstance(value, (bool, bytes, *SECRETS)):
            yield as_text(value)


def _tokens(text: str) -> Iterator[str]:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    folded = unicodedata.normalize("NFC", bare)
    yield from _WORD.findall(_RUN.sub(" ", folded))
    for run in _RUN.findall(folded):
        yield from run
        yield from map(str.__add__, run, run[1:])
