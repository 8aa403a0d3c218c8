"""/ops/, as an operator uses it."""

import re
from datetime import timedelta

import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews.gate import effects
from reviews.models import Event, Graph, Pause
from reviews.workflow.operating import cleanup, figures, ops
from tests.support.desk import WIRE
from tests.team.support import age, copies, status

ATTEMPT = "00000000-0000-0000-0000-000000000001"


@pytest.fixture
def operator(desk, client, otto):
    client.force_login(otto)
    return client


def preview(client, do, *pauses):
    """The page, and the form that its button would send."""
    page = client.post("/ops/preview/", {"do": do, "pause": [pause.id for pause in pauses]}).text
    form = {"do": do}
    for name, value in re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', page):
        form.setdefault(name, []).append(value)
    return page, form


def test_only_operators_get_in_and_bad_requests_are_refused(client, ana, audrey, otto):
    posts = ["/ops/preview/", "/ops/confirm/", "/ops/skip/", f"/ops/calls/{ATTEMPT}/"]
    for person in (ana, audrey):
        client.force_login(person)
        assert client.get("/ops/").status_code == 403
        assert {client.post(path).status_code for path in [*posts, "/ops/retry/"]} == {403}
    client.force_login(otto)
    assert {client.post(path, {"do": "end", "pause": "\0"}).status_code for path in posts} == {422}
    assert client.get("/ops/?after=x").status_code == 422


def test_each_kind_of_trouble_is_listed_as_text(desk, operator):
    desk.configure("nested", format=None)
    desk.pause(thread_id="plain/<script>", payload=WIRE)
    age(30)
    desk.pause("nested")
    desk.cue("after-ask", "raise")
    desk.settle(desk.pause(thread_id="plain/fails"))
    desk.decide(desk.pause(thread_id="plain/waits"))
    Pause.objects.filter(status="delivering").update(changed_at=timezone.now() - timedelta(minutes=2))
    Graph.objects.filter(name="before").update(unreviewed_breakpoints=3, error="ImportError: <sample>")

    pages = {name: operator.get(f"/ops/?show={name}").text for name in ("", *ops.LISTS)}

    assert "plain/&lt;script&gt;" in pages["stale"]
    assert "plain/<script>" not in pages["stale"]
    assert "plain/fails" in pages["failed"]
    assert "plain/fails" in pages[""]
    assert "plain/waits" in pages["slow"]
    assert "never guesses" in pages["unanswerable"]
    for said in ("ImportError: &lt;sample&gt;", "breakpoints = true", "None running"):
        assert said in pages["in_doubt"]


def test_ending_needs_a_preview_and_spares_a_thread_that_changed_since(desk, operator):
    desk.configure("plain", signatures=[{"count": 2}])
    idle, signed = desk.pause(), desk.pause()
    operator.post("/ops/confirm/", {"do": "end", "pause": idle.id})
    page, form = preview(operator, "end", idle, signed)
    assert "2 threads will be ended as rejected." in page
    assert status(idle) == "pending"

    desk.decide(signed)
    said = operator.post("/ops/confirm/", form, follow=True).text
    desk.deliver()

    assert (status(idle), status(signed)) == ("ended", "pending")
    assert "changed after the preview" in said
    assert Event.objects.get(kind="ended").actor == "otto@example.com"
    assert "Someone has already signed it." in preview(operator, "end", signed)[0]


def test_reminding_and_reassigning_keep_to_each_graphs_reviewers(desk, operator, rita, smtp):
    desk.configure("plain", reviewers=["brokers"])
    closed, open_to_all = desk.pause(), desk.pause("nested")
    smtp.round()

    operator.post("/ops/confirm/", preview(operator, "remind", closed)[1])
    assert set(smtp.round()) == {"ana", "omar"}

    form = preview(operator, "reassign", closed, open_to_all)[1] | {"to": rita.email}
    assert "1 skipped." in operator.post("/ops/confirm/", form, follow=True).text
    assert Pause.objects.get(claimed_by=rita) == open_to_all


def test_a_call_in_doubt_is_settled_once_and_audited(desk, operator, new_database, settings):
    url = new_database()
    settings.ENV = settings.ENV.model_copy(update={"checkpoints_url": url})
    with psycopg.connect(url, autocommit=True) as agents:
        agents.execute(effects._CREATE)
        agents.execute(
            "INSERT INTO pausedesk_effects (key, attempt, lock, thread_id, function, error)"
            " VALUES (gen_random_uuid(), %s, 1, 'plain/1', 'pay_supplier', 'TimeoutError')",
            [ATTEMPT],
        )
        assert "pay_supplier" in operator.get("/ops/").text

        said = [operator.post(f"/ops/calls/{ATTEMPT}/", {"ran": "yes"}, follow=True).text for _ in range(2)]

        assert agents.execute("SELECT count(finished_at) FROM pausedesk_effects").fetchone() == (1,)
    assert "no longer in doubt" in said[1]
    event = Event.objects.get(kind="call_settled")
    assert (event.actor, event.thread_id, event.facts["ran"]) == ("otto@example.com", "plain/1", True)


def test_the_charts_count_ages_waits_edits_and_rejects(desk):
    desk.configure("plain", acts_on_payload=True)
    pauses = [desk.pause() for _ in range(4)]
    age(2)
    desk.pause()
    desk.decide(pauses[0], "reject")
    desk.decide(pauses[1], "edit", payload=WIRE | {"amount": "4.00"})
    desk.decide(pauses[2])

    verdicts = figures.verdicts()

    assert [bar.count for bar in figures.queue().bars] == [1, 1, 0, 0, 0, 0]
    assert [bar.count for bar in verdicts.bars] == [0, 0, 0, 3, 0, 0]
    assert [(r.action, r.verdicts, r.edited, r.rejected) for r in verdicts.actions] == [
        ("wire_transfer", 3, 1, 1)
    ]
    assert verdicts.overall.median // timedelta(hours=1) == 2


def test_a_long_list_is_paged_whole_at_the_same_number_of_queries(desk, operator, otto):
    def queries():
        with CaptureQueriesContext(connection) as seen:
            assert operator.get("/ops/").status_code == 200
        return len(seen)

    pause = desk.pause()
    age(30)
    few = queries()
    copies(pause, 120)
    assert queries() == few

    pages = [ops.page(otto, "stale")]
    while pages[-1].next:
        pages.append(ops.page(otto, "stale", pages[-1].next))
    assert [len(page.pauses) for page in pages] == [50, 50, 21]
    assert len({pause for page in pages for pause in page.pauses}) == 121


def test_cleaning_up_drops_expired_sign_ins_and_keeps_live_ones(db):
    for name, hours in (("expired", -1), ("live", 1)):
        Session.objects.create(session_key=name, expire_date=timezone.now() + timedelta(hours=hours))
        cache.set(name, 1, hours * 3600)

    cleanup.clean_up()

    assert [session.pk for session in Session.objects.all()] == ["live"]
    with connection.cursor() as cursor:
        cursor.execute("SELECT cache_key FROM cache WHERE cache_key ~ 'expired|live'")
        assert cursor.fetchall() == [(":1:live",)]
