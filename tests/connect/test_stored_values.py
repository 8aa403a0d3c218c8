"""The application's objects, secrets, serializers and encryption."""

import json
import pickle
import re
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import ormsgpack
import psycopg
import pytest
from pydantic import SecretStr

from reviews.payloads.diff import same
from reviews.runtime.reader import Reader, Unreadable
from reviews.workflow.terms import terms_of
from tests.connect.dump import dump
from tests.connect.sample import ciphers

ENCRYPTED = "ciphers:encrypted"
PRIVATE = {"action": "wire_transfer", "payee": "Zanzibar Supplies", "amount": Decimal("73519.25")}
SERIALIZERS = [None, ciphers.pickling, ciphers.encrypted, ciphers.compressing, ciphers.compressing_subclass]


def test_awkward_values_are_shown_and_come_back_with_their_types(team):
    payload = {
        "amounts": [Decimal("1.10"), 2**63 - 1, float("inf")],
        "when": [datetime(2030, 1, 31, tzinfo=UTC), date(2030, 1, 31)],
        "tags": {"a", "b", "c", "d"},
        "by_number": {1: b"\0\xff", 2: "a\0b"},
        "id": UUID(int=7),
    }
    team.configure("builder", format="verdict")
    pause = team.pause("builder", {"payload": payload})

    assert same(terms_of(pause).question.payload, payload)
    assert same(team.carry_out(pause)[0]["payload"], payload)
    assert '"1.10"' in dump()  # so a dump would show a leak


def test_the_applications_objects_are_shown_as_data_and_resumed_as_themselves(team):
    pause = team.pause("objects", {"order": None})

    assert terms_of(pause).question.payload == {
        "action": "place_order",
        "order": {
            "amount": Decimal("40.10"),
            "payee": {"name": "Sample Supplies", "level": "low"},
            "key": SecretStr("sample-key"),
        },
        "bank": SecretStr("sample-bank"),
    }
    assert "shop.orders" not in sys.modules
    assert "sample-" not in f"{pause.preview} {pause.search}"
    assert team.carry_out(pause) == [[True, True, "sample-key"]]


def test_a_delta_channel_is_whole_on_resume_and_at_a_breakpoint(team):
    assert team.carry_out(team.pause("journal", {"lines": ["one"]})) == [[True, ["one", "two"]]]
    gated = team.pause("gated_journal", {"lines": ["one"]})
    assert terms_of(gated).question.payload == {"lines": ["one", "two"]}


@pytest.mark.parametrize("graph", ["builder", "async_builder"])
def test_encrypted_checkpoints_stay_encrypted_and_no_value_reaches_our_schema(connect, graph):
    team = connect(serializer=ENCRYPTED)
    team.configure(graph, format="verdict", acts_on_payload=True, preview="Pay {payee} {amount}.")
    pause = team.pause(graph, {"payload": PRIVATE}, serde=ENCRYPTED)
    edited = PRIVATE | {"payee": "Quixote Supplies"}

    assert terms_of(pause).question.payload == PRIVATE
    assert team.carry_out(pause, "edit", payload=edited, notes="Xylophone.")[0]["payload"] == edited

    everything = dump().lower()
    assert "wire_transfer" in everything
    assert re.findall(r"zanzibar|quixote|\b73519\b|xylophone", everything) == []
    with psycopg.connect(team.url) as agents:
        kinds = agents.execute("SELECT DISTINCT type FROM checkpoint_writes").fetchall()
    assert all(kind.endswith("+aes") for (kind,) in kinds)


def test_threads_that_cannot_be_read_are_flagged_and_the_rest_are_listed(connect):
    team = connect(serializer=ENCRYPTED)
    threads = [
        team.start("builder", serde=ENCRYPTED),
        team.start("builder"),
        team.start("builder", serde="ciphers:other_key"),
        team.start("builder", {"payload": Fraction(1, 3)}, serde=ENCRYPTED),
    ]

    pauses = {pause.thread_id: pause for pause in team.pending()}

    encrypted, unencrypted, wrong_key, pickled = (pauses[thread] for thread in threads)
    assert ("does not decrypt" in wrong_key.problem, wrong_key.offers) == (True, [])
    assert ("pickle" in pickled.problem, pickled.offers) == (True, [])
    assert team.carry_out(encrypted) == team.carry_out(unencrypted) == [True]


def test_without_the_serializer_an_encrypted_pause_names_the_variable(team):
    pause = team.pause("builder", serde=ENCRYPTED)

    assert ("Set PAUSEDESK_SERIALIZER" in pause.problem, pause.offers) == (True, [])


def test_a_serializer_of_the_applications_own_making_is_used_both_ways(connect):
    team = connect(serializer="ciphers:compressing")
    pause = team.pause("objects", {"order": None}, serde="ciphers:compressing")

    assert terms_of(pause).question.payload["order"]["key"] == SecretStr("sample-key")
    assert "shop.orders" not in sys.modules
    assert team.carry_out(pause) == [[True, True, "sample-key"]]


def stored(serializer, kind, data):
    """These bytes, wrapped as that serializer would store them."""
    outer, wrapped = Reader(serializer).dumps_typed(data)
    return outer.replace("bytes", kind), wrapped


@pytest.mark.parametrize("serializer", SERIALIZERS)
def test_nothing_that_a_blob_names_is_imported_or_unpickled(serializer, tmp_path, monkeypatch):
    (tmp_path / "named_by_a_blob.py").write_text("Thing = dict")
    monkeypatch.syspath_prepend(tmp_path)
    reader = Reader(serializer)

    for code in range(6):
        named = ormsgpack.Ext(code, ormsgpack.packb(["named_by_a_blob", "Thing", {"a": 1}, "fromkeys"]))
        assert reader.loads_typed(stored(serializer, "msgpack", ormsgpack.packb(named))) == {"a": 1}
    with pytest.raises(Unreadable, match="pickle"):
        reader.loads_typed(
            stored(serializer, "pickle", pickle.dumps(1).replace(b"K\x01", b"cnamed_by_a_blob\nThing\n"))
        )
    if serializer:
        old = {"lc": 2, "type": "constructor", "id": ["decimal", "Decimal"], "args": ["1"]}
        assert reader.loads_typed(stored(serializer, "json", json.dumps(old).encode())) == old
    assert "named_by_a_blob" not in sys.modules


@pytest.mark.parametrize("serializer", [None, ciphers.encrypted, ciphers.compressing])
def test_a_bytearray_reads_as_bytes_as_it_does_inside_a_payload(serializer):
    reader = Reader(serializer)

    assert type(reader.loads_typed(reader.dumps_typed(bytearray(b"a")))) is bytes
