"""From a mail on a real SMTP server, through sign-in, to a verdict; and /ops/ as Chromium shows it."""

import re
import urllib.request

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.desk import Application, parse_config
from tests.support.processes import wait_until
from tests.team.support import GRAPH, text


def test_a_mailed_link_leads_through_sign_in_to_the_pause_and_decides_nothing_itself(
    site, smtp_server, page, tmp_path
):
    config = f'{GRAPH}button = "Wire this money"\n'
    running = site(config, env={"PAUSEDESK_EMAIL_URL": smtp_server.url})
    application = Application(running.agents_url, parse_config(config), tmp_path)
    application.start("plain", thread_id="order #7/ü?&")
    message = wait_until(lambda: dict(smtp_server.received).get("ana"), "Ana's mail")
    page.set_content(text(message, "html"))
    link = page.get_by_role("link", name="Open this pause").get_attribute("href")
    assert link.startswith(running.url)
    assert link in text(message).split()

    urllib.request.urlopen(link).close()  # as a mail scanner would
    running.sign_in(page, "ana", link.removeprefix(running.url))
    expect(page.get_by_role("main")).to_contain_text("Sample Supplies")
    assert running.sql("SELECT status FROM reviews_pause") == [("pending",)]
    page.get_by_role("button", name="Wire this money").click()

    (answer,) = wait_until(lambda: application.notes("received"), "the verdict to reach the node")
    assert (answer["approved"], answer["approver"]) == (True, "ana@example.com")


def test_an_operator_ends_a_stale_thread_on_an_accessible_page(site, new_context, tmp_path):
    config = f'{GRAPH}stale_after = "0.01s"\n'
    running = site(config)
    application = Application(running.agents_url, parse_config(config), tmp_path)
    thread_id = application.start()
    wait_until(lambda: running.sql("SELECT 1 FROM reviews_pause"), "the pause")
    page = new_context(viewport={"width": 390, "height": 800}, color_scheme="dark").new_page()

    def check():
        assert Axe().run(page).response["violations"] == []
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    running.sign_in(page, "otto", "/ops/")
    check()
    page.emulate_media(color_scheme="light")
    check()
    page.get_by_label(re.compile("^Choose plain/1")).check()
    page.get_by_role("button", name="End threads").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("1 thread will be ended as rejected.")
    check()
    page.get_by_role("button", name="End 1 thread").click()

    wait_until(lambda: running.sql("SELECT status FROM reviews_pause") == [("ended",)], "the thread to end")
    assert application.call(thread_id, "get_state").tasks == ()
