"""Values of every supported type, and the steps that a page takes."""

import re
from collections import deque
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path, PureWindowsPath
from zoneinfo import ZoneInfo

from hypothesis import strategies as st
from pydantic import SecretBytes, SecretStr, TypeAdapter

from reviews.payloads import editing
from reviews.payloads.choices import Stamp
from reviews.payloads.formats import resolve
from reviews.payloads.proposals import Question
from reviews.payloads.specs import FormatSpec
from tests.payloads import case_formats

STAMP = Stamp("v-1", ("ana@example.com", "omar@example.com"), datetime(2030, 1, 31, 9, tzinfo=UTC))
SPEC = TypeAdapter(FormatSpec)

_zones = st.sampled_from([UTC, ZoneInfo("Europe/Berlin"), timezone(timedelta(hours=-3), "BRT")])
# No low surrogate: after a high one, JSON reads the two as one character.
texts = st.text('a1$ "\\\r\n\t\0é\u202e\ud83d😀', max_size=6)
scalars = st.one_of(
    texts,
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.binary(max_size=4),
    st.decimals().filter(lambda number: not number.is_snan()),
    st.uuids(),
    st.dates(),
    st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1), timezones=st.none() | _zones),
    st.times(timezones=st.none() | _zones),
    st.timedeltas(),
    _zones,
    st.ip_addresses(),
    st.sampled_from([Path("/srv/a b"), PureWindowsPath("C:/x"), SecretStr("hunter2"), SecretBytes(b"\0k")]),
)
_keys = texts | scalars | st.tuples(scalars, scalars) | st.frozensets(scalars, max_size=2)
values = st.recursive(
    scalars | st.sets(_keys, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(texts, inner, max_size=4)
        | st.dictionaries(_keys, inner, max_size=3)
        | st.lists(inner, max_size=2).map(deque)
    ),
    max_leaves=8,
)


def exact(value, *, ordered=True):
    """A description that tells types apart, made without the code under test."""
    if isinstance(value, dict):
        pairs = [(exact(key), exact(item, ordered=ordered)) for key, item in value.items()]
        return f"dict{pairs if ordered else sorted(pairs)}"
    if isinstance(value, set | frozenset):
        return f"{type(value)}{sorted(map(exact, value))}"
    if isinstance(value, list | tuple | deque):
        return f"{type(value)}{[exact(item, ordered=ordered) for item in value]}"
    return repr(value) + (
        repr(value.get_secret_value()) if isinstance(value, SecretStr | SecretBytes) else ""
    )


def format_of(payload, spec=None, *, function=None, acts_on_payload=False, **question):
    if function:
        spec = {"function": "formats.py:answer", "verdicts": spec or ["approve", "edit", "reject"]}
    return resolve(
        Question(payload, **question),
        spec and SPEC.validate_python(spec),
        acts_on_payload=acts_on_payload,
        load=lambda name: function or getattr(case_formats, name.rpartition(":")[2]),
    )


def sent(format, choice):
    return format.resume(format.check(choice), STAMP)


def posted(fields, typed=None):
    """What a browser posts for these fields, after `typed` (by path) was entered."""
    typed = typed or {}
    assert set(typed) <= {field.path for field in fields}
    form = {}
    for field in fields:
        text = typed.get(field.path, field.text.replace("\0", "\ufffd"))
        form[field.name] = re.sub(r"\r\n|\r|\n", "\r\n" if field.kind in ("textarea", "json") else "", text)
        form[field.name].encode()
    return form


def edit(payload, typed, editable=lambda path: True):
    return editing.apply(payload, editable, posted(editing.fields(payload, editable), typed))
