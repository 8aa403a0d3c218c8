from datetime import date
from decimal import Decimal

import pytest
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from reviews.models import Verdict
from tests.support.desk import WIRE

BATCH = {
    "action_requests": [{"name": "pay", "args": {"amount": 1}}, {"name": "mail", "args": {"to": "a"}}],
    "review_configs": [
        {"action_name": name, "allowed_decisions": ["approve", "edit", "reject"]} for name in ("pay", "mail")
    ],
}


@pytest.fixture
def editable(desk):
    desk.configure("plain", acts_on_payload=True)
    desk.cue("acts-on-payload")
    return desk


def test_a_pause_is_listed_read_and_approved_once(desk, api, ana, omar):
    thread_id, caller = desk.start(), api(ana)

    (listed,) = caller.get("pauses", thread_id=thread_id).json()["items"]
    read = caller.get(f"pauses/{listed['id']}").json()
    sent = caller.post(
        f"pauses/{read['id']}/verdict", verdict="approve", digest=read["digest"], notes="Fine."
    )
    again = api(omar).post(f"pauses/{read['id']}/verdict", verdict="reject", digest=read["digest"])
    desk.deliver()

    assert (listed["graph"], listed["status"]) == ("plain", "pending")
    assert (read["payload"], read["verdicts"], read["live"]) == (WIRE, ["approve", "reject"], True)
    assert "original" not in read
    assert (sent.status_code, sent.json()["status"], sent.json()["final"]) == (202, "delivering", True)
    assert again.status_code == 409
    assert "ana@example.com" in again.json()["detail"]
    assert desk.notes("effect") == [WIRE]
    after = caller.get(f"pauses/{read['id']}").json()
    assert (after["status"], after["verdicts"], after["verdict"]["notes"]) == ("delivered", [], "Fine.")
    assert (sent.json()["in_part"], after["verdict"]["in_part"]) == (False, False)


def test_an_edit_keeps_its_types_its_digits_and_its_secrets(editable, api, ana):
    payload = {"sum": Decimal("1.00"), "id": 1, "rate": 0.5, "on": date(2030, 1, 1), "key": SecretStr("s3")}
    pause, caller = editable.pause(payload=payload), api(ana)
    assert caller.get(f"pauses/{pause.id}").json()["payload"]["key"] == "••••••••"

    edit = '{"sum": 12345678901234567890.10, "id": 9007199254740993, "rate": 0.1, "on": "2030-02-01", '
    body = f'{{"verdict": "edit", "digest": "{pause.digest}", "payload": {edit}"key": "••••••••"}}}}'
    assert caller.post(f"pauses/{pause.id}/verdict", body).status_code == 202
    editable.deliver()

    wanted = {"sum": Decimal("12345678901234567890.10"), "id": 2**53 + 1, "rate": 0.1, "on": date(2030, 2, 1)}
    (effect,) = editable.notes("effect")
    assert effect.pop("key").get_secret_value() == "s3"
    assert repr(effect) == repr(wanted)


def test_a_second_signer_sees_and_countersigns_the_edit(editable, api, ana, omar):
    editable.configure("plain", actions={"wire_transfer": {"signatures": [{"count": 2}]}})
    pause, edited = editable.pause(), WIRE | {"amount": "4.00"}

    first = api(ana).decide(pause, "edit", payload=edited).json()
    unseen = api(omar).post(f"pauses/{pause.id}/verdict", verdict="approve", digest=pause.digest)
    shown = api(omar).get(f"pauses/{pause.id}").json()
    second = api(omar).decide(pause, payload=shown["payload"]).json()
    editable.deliver()

    assert (first["final"], first["status"], unseen.status_code) == (False, "pending", 409)
    assert (shown["payload"], shown["original"]) == (edited, WIRE)
    assert (second["final"], second["approvers"]) == (True, ["ana@example.com", "omar@example.com"])
    assert editable.notes("effect") == [edited]


def test_a_batch_takes_a_verdict_for_each_action(make_desk, api, ana):
    desk = make_desk('[graphs.plain]\npath = "tests.support.graphs:plain"')
    pause, caller = desk.pause(payload=BATCH), api(ana)
    edited = caller.get(f"pauses/{pause.id}").json()["payload"]
    edited["action_requests"][0]["args"]["amount"] = 2
    actions = [{"verdict": "edit"}, {"verdict": "reject", "notes": "No."}]

    sent = caller.post(f"pauses/{pause.id}/verdict", digest=pause.digest, payload=edited, actions=actions)
    desk.deliver()

    assert (sent.status_code, sent.json()["in_part"]) == (202, True)
    assert caller.get(f"pauses/{pause.id}").json()["verdict"]["in_part"] is True
    assert desk.notes("received")[0]["decisions"] == [
        {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": 2}}},
        {"type": "reject", "message": "No."},
    ]


def test_a_choice_is_answered_with_an_options_value(desk, api, ana):
    desk.configure("plain", format="choice")
    pause = desk.pause(payload={"question": "Which rate?", "options": [0.1, 0.25]})

    assert [o["value"] for o in api(ana).get(f"pauses/{pause.id}").json()["options"]] == [0.1, 0.25]
    assert api(ana).decide(pause, "answer", answer=0.25).status_code == 202
    desk.deliver()
    assert desk.notes("received") == [0.25]


def test_a_bad_verdict_is_refused_by_its_cause_and_records_nothing(editable, api, ana):
    pause, caller = editable.pause(payload={"action": "pay", "count": 1, "rate": 0.5}), api(ana)
    edit = '"verdict": "edit", "payload": {"action": "pay", "rate": %s, "count": %s}'
    for fields, cause in [
        ('"verdict": "aprove"', "verdict: Input should be 'approve'"),
        ('"notes": "x"', "Send a verdict"),
        ('"verdict": "approve", "paylod": {}', "paylod: Extra inputs"),
        ('"verdict": "reject", "verdict": "approve"', "appears twice"),
        ('"verdict": "answer", "answer": "x"', "not on offer"),
        ('"verdict": "edit"', "Nothing was changed"),
        ('"verdict": "approve", "notes": "\\u0000"', "NUL"),
        ('"verdict": "approve", "actions": [{"verdict": "reject"}]', "takes one verdict"),
        (edit.replace("edit", "approve") % (0.5, 2), "Send changes as an edit"),
        (edit % ("NaN", 1), "NaN is no number"),
        (edit % ("1e999", 1), "rate has more digits"),
        (edit % ("0.10000000000000000001", 1), "rate has more digits"),
        (edit % (0.5, "2.0000000000000000001"), "count has more digits"),
        (edit % (0.5, 2**64), "more than 64 bits"),
        (edit % (0.5, "[" * 5000 + "]" * 5000), "deeply"),  # by the parser or the limit
        ("", "not valid JSON"),
    ]:
        refused = caller.post(f"pauses/{pause.id}/verdict", f'{{"digest": "{pause.digest}", {fields}}}')
        assert refused.status_code == 422, fields
        assert cause in refused.json()["detail"]
    assert not Verdict.objects.exists()


def test_a_stale_digest_is_a_conflict_even_if_the_edit_no_longer_fits(editable, api, ana):
    pause = editable.pause()
    refused = api(ana).post(f"pauses/{pause.id}/verdict", verdict="edit", digest="0" * 64, payload=[1])
    assert (refused.status_code, "stale" in refused.json()["detail"]) == (409, True)


def test_a_session_is_no_token(desk, client, ana):
    client.force_login(ana)
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        refused = client.get("/api/v1/pauses", headers=headers)
        assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")


def test_no_edit_or_answer_is_a_server_error(editable, api, ana):
    """Generated requests rarely get past the digest, so these start from a true one."""
    payload = {
        "sum": Decimal(1),
        "count": 1,
        "rate": 0.5,
        "on": date(2030, 1, 1),
        "tags": {"a"},
        "more": None,
    }
    pause, caller = editable.pause(payload=payload), api(ana)
    shown = caller.get(f"pauses/{pause.id}").json()["payload"]
    texts = st.sampled_from(["\0", "\ud800", "NaN", "sNaN", "1e999999999", "", "$"]) | st.text(max_size=3)
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
    anything = st.recursive(scalars, lambda x: st.lists(x) | st.dictionaries(texts, x), max_leaves=3)
    edits = st.dictionaries(st.sampled_from(list(shown)) | texts, anything, max_size=2).map(shown.__or__)
    optional = {"notes": texts, "answer": anything}
    verdicts = st.sampled_from(["edit", "edit", "approve", "answer"])

    @given(st.fixed_dictionaries({"verdict": verdicts, "payload": edits | anything}, optional=optional))
    def send(body):
        with transaction.atomic():
            status = caller.post(f"pauses/{pause.id}/verdict", digest=pause.digest, **body).status_code
            transaction.set_rollback(True)
        assert status in (202, 422)

    send()
