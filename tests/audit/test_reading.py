import csv
import io
import json
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from django.utils import timezone

from reviews.models import Event
from reviews.workflow import audit
from reviews.workflow.auditlog import reading, search, verify
from reviews.workflow.notifying import webhook_bodies
from tests.api.support import Caller
from tests.audit.support import exported, stored
from tests.support.desk import WIRE


def found(user, **filters):
    return [event.kind for event in reading.Listing(user, reading.filters_from(filters)).page().events]


def test_a_verdicts_page_tells_it_all_after_the_thread_and_the_person_are_gone(
    desk, edited, client, ana, otto
):
    desk.delete(edited.thread_id)
    desk.watch()
    ana.delete()
    client.force_login(otto)

    page = client.get("/audit/2/").text

    for part in (
        "What ana@example.com was shown",
        "9000.00",
        "<ins",
        "wombat",
        "The resume value",
        "Verdict delivered",
    ):
        assert part in page
    for html in (page, client.get("/audit/").text, client.get("/audit/1/").text):
        assert "<script>alert" not in html
        assert "hunter2" not in html


def test_an_edit_is_laid_to_its_author_and_not_to_the_last_signer(desk, client, otto):
    rules = {"wire_transfer": {"signatures": [{"count": 2}]}}
    desk.configure("plain", acts_on_payload=True, actions=rules)
    signed = desk.decide(desk.pause(), "edit", payload=WIRE | {"amount": "9.00"})
    desk.decide(signed.pause, by="omar")
    client.force_login(otto)

    assert "Edited and signed (1 of 2) by ana@example.com" in client.get("/audit/2/").text
    assert "Approved as edited (2 of 2) by omar@example.com" in client.get("/audit/3/").text
    assert (
        "by ana@example.com and omar@example.com" in webhook_bodies.of_event(Event.objects.get(seq=3)).detail
    )


def test_a_spreadsheet_shows_the_verdict_the_notes_and_the_changes(edited, client, otto):
    client.force_login(otto)
    text = client.get("/audit/export.csv").getvalue().decode("utf-8-sig")

    _, decided, _ = csv.DictReader(io.StringIO(text))
    assert (decided["verdict"], decided["changes"]) == ("edit", 'sum: "9000.00" -> "90.00"')
    assert json.loads(decided["notes"]).endswith("wombat")
    assert verify.whole_export(text.splitlines()).count == 3
    with pytest.raises(verify.Broken, match="Event 2 was altered, in the column notes"):
        verify.whole_export(text.replace("wombat", "other", 1).splitlines())


def test_filters_and_search_find_their_events(edited, otto):
    today, everything = timezone.now().date(), ["delivered", "decided", "opened"]
    for filters, kinds in [
        ({"search": "ZURICH quokka"}, everything[1:]),
        ({"search": "wombat", "thread_id": edited.thread_id}, ["decided"]),
        ({"search": "hunter2"}, []),
        ({"search": "' & !\0"}, []),
        ({"actor": " Ana@Example.com "}, ["decided"]),
        ({"verdict": "edit", "action": "pay", "graph": "plain"}, ["decided"]),
        ({"verdict": "reject"}, []),
        ({"pause_id": str(edited.id), "since": str(today - timedelta(1)), "until": str(today)}, everything),
        ({"since": str(today + timedelta(1))}, []),
        ({"until": str(today - timedelta(2)), "search": "quokka"}, []),
    ]:
        assert found(otto, **filters) == kinds, filters


@pytest.mark.parametrize("newest_first", [True, False])
def test_a_search_pages_across_blocks_in_order(otto, monkeypatch, newest_first):
    monkeypatch.setattr(search, "BLOCK", 8)
    monkeypatch.setattr(search, "FEW", 0)
    audit.append([audit.event("noted", "system", word="rare" if n % 3 == 0 else "") for n in range(1, 61)])
    listing = reading.Listing(otto, reading.Filters(search="rare"), newest_first)
    assert [row.seq for row in listing.rows(size=3)] == sorted(range(3, 61, 3), reverse=newest_first)


def test_a_page_makes_the_same_few_queries_however_long_the_log(otto, client, django_assert_max_num_queries):
    audit.append([audit.event("noted", "system") for _ in range(300)])
    client.force_login(otto)
    with django_assert_max_num_queries(6):
        assert "before=251" in client.get("/audit/").text


def test_an_action_is_found_in_a_batch_too(otto):
    for kind, action in {"alone": "pay", "batch": "mail, pay", "other": "pay_later, repay"}.items():
        audit.append([Event(kind=kind, actor="system", action=action)])
    assert found(otto, action="pay") == ["batch", "alone"]
    assert (found(otto, action="mail, pay"), found(otto, action="none", search="system")) == (["batch"], [])


def test_an_events_page_lays_out_the_fields_as_the_review_page_did(otto, client):
    asked = {"pausedesk": 1, "action": "pay", "payload": {"sum": 7}, "schema": {"title": "Payment"}}
    audit.record("opened", "system", None, stored("thread", {"payload": asked}))
    client.force_login(otto)
    fields, raw = client.get("/audit/1/").text.split("Raw JSON")
    assert ("sum" in fields, "Payment" in fields, "Payment" in raw) == (True, False, True)


def test_a_thread_id_pasted_with_spaces_finds_its_thread(desk, client, otto):
    pause = desk.pause()
    client.force_login(otto)
    assert 'href="/audit/1/"' in client.get("/audit/", {"thread_id": f" {pause.thread_id}\t"}).text


def test_a_traceback_is_kept_from_reviewers(desk, client, ana, otto):
    desk.cue("after-ask", "raise")
    desk.settle(desk.pause())
    seq = Event.objects.get(kind="failed").seq
    for user, sees in ((ana, False), (otto, True)):
        client.force_login(user)
        doors = (client.get(f"/audit/{seq}/").text, exported("csv", user), Caller(user).get("events").text)
        assert ["told to raise" in text for text in doors] == [sees] * 3
    assert found(ana, search="told raise") == []


def schema_dump():
    dump = ""
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute("SET bytea_output = escape")
            cursor.execute(f'SELECT t::text FROM "{table}" t')
            dump += str(cursor.fetchall()).lower()
        cursor.execute("RESET bytea_output")
    return dump


def test_erasing_leaves_no_value_in_any_table_and_the_chain_verifies(desk, edited, ada, client):
    kept, caller, values = desk.pause(), Caller(ada), ("quokka", "wombat", "hunter2", "9000.00")
    assert found(ada, search="wombat") == ["decided"]
    assert all(value in schema_dump() for value in values)

    assert caller.post("events/erase", thread_id=kept.thread_id).status_code == 409
    assert caller.post("events/erase", thread_id=edited.thread_id).json()["contents"] == 2

    assert [value for value in values if value in schema_dump()] == []
    assert found(ada, thread_id=edited.thread_id, actor=ada.email) == ["erased"]
    assert found(ada, search="sample supplies") == ["opened"]
    assert verify.table().unchecked == verify.whole_export(exported("csv").splitlines()).unchecked == 2
    read = caller.get(f"pauses/{edited.id}").json()
    assert (read["erased"], read["payload"], read["verdict"]["verdict"]) == (True, None, "edit")
    client.force_login(ada)
    assert "An admin erased" in client.get("/audit/2/").text
    assert client.get(read["url"]).status_code == 200


def test_the_pages_and_the_api_docs_work_in_a_browser_under_the_policy(
    edited, otto, client, page, live_server
):
    complaints, requested = [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("request", lambda request: requested.append(request.url))
    client.force_login(otto)
    cookie = client.cookies["pausedesk_session"]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    for path, width, scheme in (("/audit/", 1280, "light"), ("/audit/2/", 390, "dark")):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=scheme)
        page.goto(live_server.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert Axe().run(page).response["violations"] == []

    page.goto(
        f"{live_server.url}/audit/?{urlencode({'thread_id': edited.thread_id, 'since': '2020-01-01T09:30Z'})}"
    )
    page.get_by_label("Who").fill("ana@example.com")
    with page.expect_navigation():
        page.get_by_role("button", name="Show events").click()
    export = page.get_by_role("link", name="Export these as CSV").get_attribute("href")
    assert dict(parse_qsl(urlsplit(export).query)) == {
        "thread_id": edited.thread_id,
        "actor": "ana@example.com",
        "since": "2020-01-01T09:30Z",
    }

    page.goto(f"{live_server.url}/api/v1/docs")
    page.get_by_text("Send Verdict").click()
    page.get_by_text("Recorded is not delivered").wait_for()
    assert complaints == []
    assert all(url.startswith((live_server.url, "data:")) for url in requested)


def test_encrypted_payloads_are_exported_and_verified_but_never_indexed(otto, settings):
    settings.ENV = settings.ENV.model_copy(update={"serializer": "tests.audit.support:SERIALIZER"})
    for text in ("Quokka", "Quokka " * 5000):
        audit.record("opened", "system", None, stored("thread", {"payload": text}))

    assert (found(otto, search="quokka"), len(found(otto, search="opened"))) == ([], 2)
    assert "quokka" not in schema_dump()
    assert exported("jsonl").count("Quokka") == 5001
    assert verify.table().hash == verify.whole_export(exported("jsonl").splitlines()).hash


def test_a_reader_from_a_time_on_skips_no_event_that_is_written_meanwhile(db):
    audit.record("before", "system")
    since = Event.objects.get().at + timedelta(microseconds=1)
    writing = []

    def write_after_each_query(execute, *arguments):
        result = execute(*arguments)
        if not writing:
            writing.append(True)
            audit.record("meanwhile", "system")
            writing.clear()
        return result

    with connection.execute_wrapper(write_after_each_query):
        events = reading.Listing(None, reading.Filters(since=since), newest_first=False).page().events

    assert [event.seq for event in events] == list(range(2, 2 + len(events)))
