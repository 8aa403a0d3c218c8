"""What outlives an erasure, or stands beside an encrypted payload, must confirm no guess at it."""

import hashlib
import json
import re

import pytest
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from pydantic import SecretStr

from reviews.models import Content, Event, Pause, SecretKey
from reviews.payloads.encoding import digest, encode
from reviews.workflow import audit, contents, history
from reviews.workflow.auditlog import erase, verify
from reviews.workflow.terms import terms_of
from tests.audit.support import exported, stored
from tests.connect.dump import dump
from tests.support.desk import ITEMS, WIRE

NEW_KEY = EncryptedSerializer.from_pycryptodome_aes(key=b"another key, 16b")


@pytest.fixture
def use_serializer(settings):
    def use(reference):
        settings.ENV = settings.ENV.model_copy(update={"serializer": reference})

    return use


def test_two_erased_threads_with_one_payload_share_no_digest(desk, ada):
    desk.configure("plain", may_differ=["payee"])
    pauses = [desk.settle(desk.pause(), "reject") for _ in range(2)]
    assert digest(WIRE) in dump()

    for pause in pauses:
        erase.erase(ada, pause.thread_id)

    known = Event.objects.values_list("digest", "content_digest", "json_digest", "previous", "hash")
    assert set(re.findall("[0-9a-f]{64}", dump())) <= {text for row in known for text in row}
    first, second = (
        {text for row in known.filter(pause_id=pause.id) for text in row[:3] if text} for pause in pauses
    )
    assert first.isdisjoint(second)
    assert set(Pause.objects.values_list("stamp", "payload_digest")) == {("", "")}
    assert {json.loads(line)["salt"] for line in exported("jsonl").splitlines()} == {""}
    assert verify.table().unchecked == 4


def test_an_exports_salt_proves_its_content_and_not_a_masked_secret(db):
    value = {"payload": SecretStr("1234")}
    audit.record("opened", "system", None, stored("thread", value))
    one = json.loads(exported("jsonl"))

    shown = json.dumps(one["content"], separators=(",", ":"))
    assert hashlib.sha256((one["salt"] + shown).encode()).hexdigest() == one["json_digest"]
    assert bytes(Content.objects.get().data)[:32].decode() not in exported("jsonl")
    assert hashlib.sha256(one["salt"].encode() + encode(value)).hexdigest() != one["content_digest"]
    with pytest.raises(verify.Broken, match="content of event 1 was altered"):
        verify.whole_export([json.dumps(one | {"salt": "0" * 32})])


def test_encrypted_payloads_are_compared_under_a_key_that_is_encrypted_too(desk, ana, use_serializer):
    use_serializer("tests.audit.support:SERIALIZER")
    desk.decide(desk.pause(), "reject")
    again = desk.pause()

    assert history.earlier_rejection(ana, again).is_same_payload
    assert digest(WIRE) not in dump()
    assert contents.comparison_key().hex() not in dump()


def test_turning_encryption_on_leaves_a_waiting_pause_as_it_was_shown(desk, use_serializer):
    pause = desk.pause()
    use_serializer("tests.audit.support:SERIALIZER")
    desk.configure("plain", stale_after="1h")

    (now,) = desk.pending()

    assert (now.digest, now.payload_digest != digest(WIRE)) == (pause.digest, True)


def test_after_a_change_of_key_a_waiting_pause_is_copied_anew(desk, use_serializer):
    use_serializer("tests.audit.support:SERIALIZER")
    desk.pause()
    use_serializer("tests.audit.test_erasing:NEW_KEY")
    desk.configure("plain", stale_after="1h")

    (now,) = desk.pending()

    assert (now.revision, terms_of(now).question.payload) == (2, WIRE)
    assert SecretKey.objects.filter(name__startswith="payloads").count() == 2


def test_an_approval_whose_payload_was_erased_is_not_replayed(desk):
    first = desk.settle(desk.pause("twice", items=ITEMS))
    Content.objects.filter(id=first.verdicts.get().content_id).update(data=None)
    effects = desk.notes("effect")

    assert desk.settle(desk.pending()[0]).status == "failed"
    assert desk.notes("effect") == effects
