from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews.models import Event, Heartbeat, Pause, Verdict
from reviews.workflow import claims, queue
from tests.pages.visitor import Visitor


def ask(desk, *questions, graph="plain"):
    return [desk.pause(graph, payload=question) for question in questions]


def test_the_inbox_lists_the_oldest_first_and_filters_by_the_address(desk, as_ana):
    desk.configure("nested", expire_after="2h")
    mine, stale = ask(desk, "Mine?", "Stale?")
    ask(desk, "Due?", graph="nested")
    wire = desk.pause().preview
    as_ana.open(mine).press("Claim")
    Pause.objects.filter(id=stale.id).update(stale_at=timezone.now())

    assert as_ana.get().queue == ["Mine?", "Stale?", "Due?", wire]
    assert as_ana.get().follow("Mine").queue == ["Mine?"]
    assert as_ana.get().follow("Unclaimed").queue == ["Stale?", "Due?", wire]
    assert as_ana.get().follow("Due soon").queue == as_ana.get(graph="nested").queue == ["Due?"]
    assert as_ana.get(show="stale").queue == ["Stale?"]
    assert as_ana.get(action="wire_transfer").queue == [wire]


def test_search_finds_a_thread_an_action_and_a_word_and_decided_pauses_too(desk, as_ana):
    cafe, wire = desk.pause(payload="Pay Café Zoë?"), desk.pause()

    assert as_ana.get(q=" ZOE caf").queue == as_ana.get(q=cafe.thread_id).queue == [cafe.preview]
    assert as_ana.get(q="wire_transfer").queue == [wire.preview]
    desk.settle(cafe, "reject")
    nothing = as_ana.get(q="zoe")
    assert nothing.heading == "No pause matches"
    assert "rejected" in nothing.follow("Search decided pauses").one("#rows").text


def test_paging_misses_and_repeats_nothing_when_times_are_equal(desk, ana, as_ana):
    items = [f"Item {number}?" for number in range(queue.PAGE_SIZE + 5)]
    desk.pending(desk.start("fanout", items=items))

    first = as_ana.get()
    assert first.queue + first.follow("#next-page").queue == items
    assert "2 of 35 in this thread" in first.one("#rows").text


def test_a_verdict_leads_to_the_next_pause_that_this_person_can_decide(desk, as_ana, as_omar):
    _, second, claimed, _ = ask(desk, "First?", "Second?", "Claimed?", "Fourth?")
    as_omar.open(claimed).press("Claim")

    fourth = as_ana.open(second).press("#approve")
    assert fourth.heading == "Fourth?"
    assert fourth.one("#receipt").text == "recorded, delivering Approved by you: Second?"
    first = fourth.press("#approve")
    assert first.heading == "First?"
    assert first.press("#approve").heading == "You have done all that you can"


def test_the_next_pause_is_not_one_that_this_person_signed_or_asked_for(desk, ana, omar):
    desk.configure("plain", signatures=[{"count": 2}])
    signed, asked = desk.pause(), desk.pause(metadata={"requested_by": ana.email})
    lapsed = desk.pause()
    desk.decide(signed)
    Pause.objects.filter(id=lapsed.id).update(claimed_by=omar, claimed_until=timezone.now())

    assert queue.next_to_decide(ana, queue.Filters()) == lapsed
    assert queue.next_to_decide(omar, queue.Filters()) == signed
    assert queue.next_to_decide(omar, queue.Filters(), signed) == asked


def test_a_verdict_keeps_to_the_filter(desk, as_ana):
    ask(desk, "Red one?", "Blue one?", "Red two?")

    assert as_ana.get(q="red").follow("#start").press("#approve").heading == "Red two?"


def test_an_empty_inbox_is_not_an_outage(as_ana, healthy):
    assert as_ana.get().heading == "Nothing is waiting for you"

    Heartbeat.objects.update(backlog=1200)
    assert "1,200 threads to go" in as_ana.get().one("#health").text

    Heartbeat.objects.update(backlog=0, seen_at=timezone.now() - timedelta(minutes=1))
    page = as_ana.get()
    assert page.heading == "Pausedesk cannot tell what is waiting"
    assert "No worker is running." in page.one("#health").text


def test_a_claim_blocks_others_until_it_is_taken_over(desk, as_ana, as_omar):
    pause = desk.pause()
    as_ana.open(pause).press("Claim")

    refused = as_omar.open(pause).press("#approve")
    assert (refused.status, "ana@example.com has claimed" in refused.one("#refusal").text) == (409, True)
    refused.press("Take it over").press("#approve")
    assert Verdict.objects.get().signatures.get().email == "omar@example.com"
    assert Event.objects.get(kind="claimed", actor="omar@example.com").facts == {
        "taken_from": "ana@example.com"
    }


def test_a_claim_can_be_released_or_assigned_and_lapses_by_itself(desk, as_ana, as_omar, audrey):
    pause = desk.pause()
    assigning = as_ana.open(pause).press("Claim").press("Release").follow("Assign")

    assert assigning.press("Assign it", {"to": audrey.email}).status == 422
    assigning.press("Assign it", {"to": "omar@example.com"})
    assert as_omar.get(show="mine").queue == [pause.preview]
    Pause.objects.update(claimed_until=timezone.now())
    assert as_omar.get(show="mine").queue == []
    assert as_ana.open(pause).press("#approve").status == 200
    kinds = list(Event.objects.order_by("seq").values_list("kind", flat=True))
    assert kinds == ["opened", "claimed", "released", "assigned", "decided"]


def test_an_auditor_and_the_requester_are_told_why_they_cannot_approve(desk, as_ana, audrey):
    pause = desk.pause(metadata={"requested_by": "ana@example.com"})
    reading, asking = Visitor(audrey).open(pause), as_ana.open(pause)

    assert (reading.buttons, asking.buttons) == (set(), {"reject"})
    assert "Auditors can read" in reading.one(".bar").text
    assert "You asked for this run" in asking.one(".bar").text


@pytest.mark.parametrize(("path", "most"), [("/", 7), ("/live/", 7), ("/threads/fanout%2F1/", 22)])
def test_a_page_takes_as_many_queries_for_forty_pauses_as_for_five(desk, as_ana, path, most):
    counts = []
    for size in (5, 40):
        thread_id = desk.start("fanout", items=[f"Item {number}?" for number in range(size)])
        desk.watch()
        with CaptureQueriesContext(connection) as queries:
            as_ana.get(path.replace("%2F1", f"%2F{thread_id[-1]}"))
        counts.append(len(queries))

    assert counts[0] == counts[1] <= most


@pytest.mark.parametrize("path", ["/", "/?show=due", "/?show=stale", "/?show=decided"])
def test_no_row_takes_a_query_of_its_own_whatever_it_shows(
    desk, as_ana, omar, django_assert_max_num_queries, path
):
    desk.configure("plain", signatures=[{"count": 2}], expire_after="3h")
    signed, claimed, rejected = ask(desk, "Signed?", "Claimed?", "Rejected?")
    desk.decide(signed)
    desk.decide(rejected, "reject")
    claims.claim(omar, claimed.id)
    Pause.objects.update(stale_at=timezone.now())

    with django_assert_max_num_queries(7):
        rows = as_ana.get(path).one("#rows").text

    assert "Rejected?" in rows if "decided" in path else omar.email in rows and "1 of 2 signatures" in rows


def test_a_common_word_and_a_rare_one_find_the_same_way(desk, ana, monkeypatch):
    first, second, _ = (desk.pause(payload={"to": name}) for name in ("alder paper", "alder print", "birch"))
    desk.decide(second)

    for common in (1, 10):
        monkeypatch.setattr(queue, "_COMMON", common)
        found = [
            queue.page(ana, queue.Filters(status, search="ald")).pauses
            for status in ("pending", "decided", "any")
        ]
        assert found == [[first], [second], [first, second]]


def test_a_refused_assignment_does_not_tell_who_has_an_account(desk, as_ana, audrey):
    assigning = as_ana.open(desk.pause()).follow("Assign")

    pages = [assigning.press("Assign it", {"to": to}) for to in (audrey.email, "nobody@example.com")]

    assert [page.one("#refusal").text for page in pages] == [
        "That person does not review this graph, so it cannot be assigned to them."
    ] * 2
