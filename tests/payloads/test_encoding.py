from datetime import date
from decimal import Decimal
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from reviews.payloads import editing
from reviews.payloads.diff import MISSING, Change, changes, label, without
from reviews.payloads.encoding import decode, digest, encode
from reviews.payloads.restoring import from_json
from reviews.payloads.search import words
from reviews.payloads.values import Invalid, over_limit, to_json
from tests.payloads.support import exact, values


@given(values)
def test_a_stored_value_comes_back_identical(value):
    again = decode(encode(value))
    assert exact(again) == exact(value)
    assert digest(again) == digest(value)
    assert changes(value, again) == []


@given(st.lists(values, min_size=2, max_size=4))
def test_values_share_a_digest_and_have_no_diff_only_when_they_are_the_same(some):
    for other in some[1:]:
        alike = exact(some[0], ordered=False) == exact(other, ordered=False)
        assert (digest(some[0]) == digest(other)) == alike == (not changes(some[0], other))


def test_lookalikes_differ():
    scalars = [1, 1.0, True, "1", b"1", Decimal("1"), Decimal("1.0"), 0.0, -0.0, None, "null", (1,)]
    scalars += [SecretStr("a"), SecretStr("b"), date(2030, 1, 1), "2030-01-01", "\ud83d\ude00", "😀"]
    alike = [*scalars, *({key: 0} for key in scalars), [1], {1}, frozenset({1}), {"$": ["decimal", "1"]}]
    assert len(set(map(digest, alike))) == len(alike)
    assert all(changes(one, other) for one in alike for other in alike if one is not other)


def test_order_is_stored_but_not_digested():
    assert list(decode(encode({"b": 1, "a": 2}))) == ["b", "a"]
    assert digest({"b": {2: 0, 1: 0}, "a": {0, 8}}) == digest({"a": {8, 0}, "b": {1: 0, 2: 0}})


def test_the_stored_form_and_the_digest_never_change():
    value = {"b": Decimal("1.50"), "a": ["é", 1.0]}
    assert encode(value) == '{"b":{"$":["decimal","1.50"]},"a":["é",1.0]}'.encode()
    assert digest(value) == sha256('{"a":["é",1.0],"b":{"$":["decimal","1.50"]}}'.encode()).hexdigest()


def test_an_unknown_type_is_refused_by_name():
    with pytest.raises(Invalid, match="type object cannot be stored"):
        encode([object()])


def nested(levels, wrap, core="core"):
    for _ in range(levels):
        core = wrap(core)
    return core


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: {"k": v}, lambda v: {1: v}])
def test_deep_nesting_is_over_the_limit_and_crashes_nothing(wrap):
    deep = nested(255, wrap)
    assert digest(decode(encode(deep))) == digest(deep)
    assert len(changes(deep, nested(255, wrap, "other"))) == 1
    assert words(to_json(without(deep, ["x.y"]))) == ["core"]
    assert editing.apply(deep, lambda path: True, {}).payload is deep
    assert "64 levels" in over_limit(deep, 0)
    with pytest.raises(Invalid, match="64 levels"):
        from_json(to_json(deep), deep)


def test_the_stated_limits_leave_room_for_an_envelope():
    assert over_limit({"action_requests": [{"args": nested(64, lambda v: [v])}]}, 10 * 2**20 + 5000) == ""
    assert over_limit("", 20 * 2**20) == "The payload is 20.0 MB, and the limit is 10 MB."


def test_a_diff_names_each_changed_leaf():
    found = changes({"lines": [{"qty": 1}], "gone": None}, {"lines": [{"qty": 1.0}, 2]})
    assert found == [
        Change(("lines", 0, "qty"), 1, 1.0),
        Change(("lines", 1), MISSING, 2),
        Change(("gone",), None, MISSING),
    ]
    assert [label(found[0].path), label(("a.b", 0)), label(())] == ["lines[0].qty", '["a.b"][0]', "payload"]


def test_fields_that_may_differ_are_dropped_from_a_copy():
    value = {"at": 1, "meta": {"at": 2, "by": 3}, "lines": [{"at": 4, "qty": 5}]}
    assert without(value, ["meta.at", "lines.at", "no.such"]) == {
        "at": 1,
        "meta": {"by": 3},
        "lines": [{"qty": 5}],
    }
    assert value["meta"]["at"] == 2
