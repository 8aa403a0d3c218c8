"""One demo, started from a project whose variables, .env and config would all break it if they were read."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.processes import wait_until

PATIENCE = 30_000
UNUSABLE = {
    "PAUSEDESK_DATABASE_URL": "not a database",
    "PAUSEDESK_CHECKPOINTS_URL": "not a database",
    "PAUSEDESK_EMAIL_URL": "not a mail server",
    "PAUSEDESK_CONFIG": "missing.toml",
    "pausedesk_serializer": "missing:serializer",
    "PGSERVICE": "missing",
}


@pytest.fixture(scope="module")
def demo(make_demo):
    demo = make_demo(**UNUSABLE)
    (demo.directory / ".env").write_text("PAUSEDESK_BASE_URL=not an address\n")
    (demo.directory / "pausedesk.toml").write_text("not toml")
    demo.start()
    undelivered = "SELECT 1 FROM pausedesk.reviews_pause WHERE status = 'delivering'"
    wait_until(lambda: not demo.sql(undelivered), "Omar's verdicts to be delivered")
    # Read now, because the tests that change the queue may run first.
    (demo.first_queue,) = demo.sql("""
        SELECT count(*), count(DISTINCT graph), count(*) FILTER (WHERE problem <> ''),
            count(*) FILTER (WHERE stale_at < now()),
            count(*) FILTER (WHERE expires_at < now() + '1 hour' AND signatures_given = 1),
            count(*) FILTER (WHERE revision > 1)
        FROM pausedesk.reviews_pause WHERE status = 'pending' AND paused_at < now() - interval '5 min'
    """)
    return demo


@pytest.fixture
def page(page, demo):
    page.goto(demo.link)
    return page


def test_the_first_queue_has_every_kind_of_pause_and_varied_ages(demo):
    assert demo.first_queue == (25, 11, 0, 2, 1, 1)


def test_the_printed_link_opens_the_inbox_and_a_visitor_without_it_is_told_so(demo, page, new_context):
    expect(page.get_by_text("48000.00 EUR will be wired to Tarnwick Paper.").first).to_be_visible()

    visitor = new_context().new_page()
    visitor.goto(f"{demo.url}/demo/")
    expect(visitor.get_by_text("people have no passwords")).to_be_visible()


def test_two_sample_people_sign_a_wire_and_the_ledger_names_both(demo, page):
    for person in ("Omar", "Ana"):
        page.goto(f"{demo.url}/demo/")
        page.get_by_role("button", name=f"Switch to {person}").click()
        page.goto(f"{demo.url}/threads/wire-1043/")
        page.wait_for_timeout(700)  # A pause takes no verdict in its first moment on screen.
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.get_by_role("button", name="Wire this money").click()

    page.goto(f"{demo.url}/demo/")
    row = page.locator("details", has_text="Wired 12750.00 EUR to Oxmere Freight.")
    expect(row).to_contain_text("omar@example.com and ana@example.com", timeout=PATIENCE)
    assert not Axe().run(page).violations_count


def test_new_work_is_mailed_with_a_link_that_leads_to_it(demo, page):
    wait_until(lambda: demo.sql("SELECT 1 FROM demo_mails"), "the first queue's mail")
    page.goto(f"{demo.url}/demo/")
    page.get_by_role("button", name="An SQL statement").click()
    expect(page.get_by_text("sql-0154 has paused.")).to_be_visible()

    page.get_by_role("link", name="Mails").click()
    link = page.locator(".demo-letter a[href*='sql-0154']").first
    expect(link).to_be_attached(timeout=PATIENCE)
    assert not Axe().run(page).violations_count
    page.goto(link.get_attribute("href"))
    expect(page.get_by_text("DELETE FROM quotes").first).to_be_visible()


def test_a_batch_is_fifty_pauses(demo, page):
    total = "SELECT count(*) FROM pausedesk.reviews_pause"
    [(before,)] = demo.sql(total)
    page.goto(f"{demo.url}/demo/")
    page.get_by_role("button", name="50 mixed pauses").click()

    expect(page.get_by_text("50 more pauses are waiting.")).to_be_visible()
    wait_until(lambda: demo.sql(total) == [(before + 50,)], "fifty more pauses")
