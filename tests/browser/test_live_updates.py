import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviews.models import Verdict
from tests.support.cast import PASSWORD
from tests.support.desk import WIRE


@pytest.fixture
def editing(desk, tab):
    """A pause whose payee has been retyped."""
    desk.configure("plain", acts_on_payload=True)
    pause = desk.pause()
    tab.open(pause)("#edit").click()
    tab.page.get_by_label("payee").fill("Typed With Care")
    return pause


def test_the_second_of_two_tabs_is_told_who_decided_and_keeps_its_payload(desk, new_tab):
    fee = desk.pause("twice", items=[WIRE, WIRE | {"amount": "98000.00"}])
    anas, omars = new_tab("ana").open(fee), new_tab("omar")
    omars.page.route("**/live/?*", lambda route: route.fulfill(body=""))
    omars.open(fee)

    anas("#approve").click()
    expect(anas("#receipt")).to_contain_text("recorded, delivering")
    desk.deliver()
    expect(anas("#receipt")).to_contain_text("verdict delivered")
    omars("#approve").click()

    expect(omars("#refusal")).to_have_text("Nothing was recorded.")
    expect(omars("#standing")).to_contain_text("Approved by ana@example.com")
    expect(omars("#approve")).to_be_disabled()
    expect(omars(".payload")).to_contain_text("40.00")
    assert Verdict.objects.count() == 1


def test_live_updates_leave_an_edit_alone_even_when_the_payload_changes(desk, tab, editing):
    desk.pause(payload="A new one?")
    expect(tab("#count")).to_have_text("2")  # by the page's own timer
    expect(tab.page.get_by_label("payee")).to_be_focused()

    desk.cue("draft-ask", WIRE | {"action": "close_account", "amount": "98000.00"})
    desk.call(editing.thread_id, "invoke", None)
    desk.watch()
    tab.poll()

    expect(tab("#standing")).to_contain_text("This changed after you opened it.")
    expect(tab.page.get_by_label("payee")).to_have_value("Typed With Care")
    expect(tab.page.get_by_label("amount")).to_have_value("40.00")
    expect(tab("#preview")).to_be_disabled()


def test_a_sign_in_that_expires_during_an_edit_loses_nothing(desk, tab, editing):
    Session.objects.all().delete()
    tab("#preview").click()

    with tab.page.expect_popup() as opened:
        tab.page.get_by_role("link", name="Sign in again in a new tab").click()
    opened.value.get_by_label("Email").fill("ana@example.com")
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in", exact=True).click()
    opened.value.wait_for_url(f"{tab.base_url}/")
    opened.value.close()
    tab("#preview").click()
    tab("#confirm").click()

    expect(tab("#receipt")).to_contain_text("Edited and approved by you")
    expect(tab("#signed-out")).to_be_hidden()
    desk.deliver()
    assert desk.notes("received")[0]["payee"] == "Typed With Care"


def test_leaving_an_edit_asks_first(tab, editing):
    asked = []
    tab.page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))

    tab.press("Escape")

    expect(tab.page.get_by_label("payee")).to_have_value("Typed With Care")
    assert asked == ["Leave this review, and lose what you typed?"]


def test_the_row_under_the_pointer_does_not_move(desk, tab):
    first, second = desk.pause(payload="One?"), desk.pause(payload="Two?")
    row = tab.go()(f"#row-{second.id}")
    row.hover()
    place = row.bounding_box()

    desk.decide(first, by="omar")
    desk.pause(payload="Three?")
    tab.poll()
    expect(tab(".preview")).to_have_text(["One?", "Two?", "Three?"])
    expect(tab(".gone")).to_contain_text("One?")
    assert row.bounding_box() == place

    tab("h1").hover()
    tab.poll()
    expect(tab(".preview")).to_have_text(["Two?", "Three?"])


def test_a_page_that_cannot_reach_the_site_says_so(desk, tab):
    tab.go().page.context.set_offline(True)
    tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(tab("#fault")).to_contain_text("this page is not being updated")

    tab.page.context.set_offline(False)
    tab.poll()
    expect(tab("#fault")).to_be_hidden()
    tab.errors = [error for error in tab.errors if "DISCONNECTED" not in error]
