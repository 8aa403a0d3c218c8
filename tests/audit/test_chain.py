import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DatabaseError, connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from reviews.models import Event
from reviews.workflow import audit
from reviews.workflow.auditlog import verify
from tests.audit.support import HOSTILE, PAYLOAD, exported, stored, tamper
from tests.payloads.support import values
from tests.support.processes import pausedesk


def write(thread_id=HOSTILE, payload=PAYLOAD):
    event = audit.event("opened", "system", None, stored(thread_id, {"payload": payload}), node="n")
    event.thread_id = thread_id
    audit.append([event])


@pytest.fixture
def head(db):
    for _ in range(5):
        write()
    return Event.objects.get(seq=5).hash


def file(text):
    return io.StringIO(text, newline="")


def test_the_chain_verifies_after_concurrent_writers(transactional_db):
    def writer(number):
        for turn in range(20):
            with transaction.atomic():
                write(f"thread {number}")
                transaction.set_rollback(turn % 4 == 0)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(writer, range(4)))

    times = list(Event.objects.order_by("seq").values_list("at", flat=True))
    assert (verify.table().count, times) == (60, sorted(times))


@pytest.mark.parametrize("change", ["UPDATE {} SET actor = 'x'", "DELETE FROM {}", "TRUNCATE {}"])
def test_the_database_refuses_to_change_an_event(head, change):
    with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
        connection.cursor().execute(change.format("reviews_event"))


THIRD = "WHERE id = (SELECT content_id FROM reviews_event WHERE seq = 3)"


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("UPDATE reviews_event SET actor = 'x' WHERE seq >= 3", "Event 3 was altered"),
        ("DELETE FROM reviews_event WHERE seq = 3", "Event 3 is missing"),
        ("UPDATE reviews_event SET seq = -seq WHERE seq IN (3, 4); "
         "UPDATE reviews_event SET seq = 7 + seq WHERE seq < 0", "Event 3 was altered"),
        ("DELETE FROM reviews_event WHERE seq > 3", "cut after event 3"),
        (f"UPDATE reviews_content SET data = '{{}}' {THIRD}", "content of event 3 was altered"),
        (f"UPDATE reviews_content SET data = NULL {THIRD}", "Event 3 has lost its content"),
        (f"DELETE FROM reviews_content {THIRD}", "content of event 3 is missing"),
    ],
)  # fmt: skip
def test_tampering_with_the_table_is_named(head, statement, said):
    assert verify.table(head).hash == head
    tamper(statement)
    with pytest.raises(verify.Broken, match=said):
        verify.table(head)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_tampering_with_an_export_is_named(head, format):
    lines = exported(format).splitlines(keepends=True)
    *before, third, fourth, fifth = lines
    assert verify.whole_export(lines, head).count == 5
    for changed, said in [
        ([third.replace("system", "ana"), fourth, fifth], "Event 3 was altered"),
        ([third.replace("9000.00", "90.00"), fourth, fifth], "content of event 3 was altered"),
        ([fourth, fifth], "Event 3 is missing"),
        ([fourth, third, fifth], "Event 3 is missing or out of order"),
        ([third], "cut after event 3"),
        ([third[:200]], "after event 2 cannot be read"),
    ]:
        with pytest.raises(verify.Broken, match=said):
            verify.whole_export(before + changed, head)


def test_a_filtered_export_is_held_against_the_table(head):
    write("other")
    one = json.loads(exported("jsonl", thread_id="other"))
    assert verify.filtered_export([json.dumps(one)]).count == 1

    one["actor"] = "ana@example.com"
    one["hash"] = audit.hash_of({name: one[name] for name in audit.hashed_fields(Event.objects.first())})
    with pytest.raises(verify.Broken, match="Event 6 is not the event of that number"):
        verify.filtered_export([json.dumps(one)])


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_the_command_verifies_a_resaved_export_with_no_database(head, format, tmp_path):
    text = exported(format).replace("\r\n", "\n").replace("\n", "\r\n")
    (tmp_path / "log").write_text(text, encoding="utf-8-sig", newline="")
    done = pausedesk("audit", "verify", "log", "--head", head.upper(), cwd=tmp_path)
    assert (done.stdout, done.stderr) == (f"Verified 5 events.\nHead: {head}\n", "")


@given(thread_id=st.text("=+-@'\";, \t\r\n\x85\u2028\\aé", max_size=6), payload=values)
def test_any_value_verifies_in_both_formats_and_is_no_formula(
    django_db_setup, django_db_blocker, thread_id, payload
):
    with django_db_blocker.unblock(), transaction.atomic():
        write(thread_id, payload)
        table, lines = exported("csv"), exported("jsonl")
        transaction.set_rollback(True)
    assert verify.whole_export(file(table)).hash == verify.whole_export(file(lines)).hash
    assert (len(table.splitlines()), len(lines.splitlines())) == (2, 1)
    assert "hunter2" not in table + lines
    for delimiter in ",;":
        cells = list(csv.reader(file(table), delimiter=delimiter))[1]
        assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))]
