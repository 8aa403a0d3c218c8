"""The real site and worker, and graphs that another process paused."""

from decimal import Decimal

from playwright.sync_api import expect

from reviews.workflow.links import thread_path
from tests.browser.conftest import Tab
from tests.support.desk import Application, parse_config
from tests.support.processes import wait_until

CONFIG = '[graphs.plain]\npath = "tests.support.graphs:plain"\nformat = "verdict"\nacts_on_payload = true'
MAIL = {"action": "send_email", "to": "dana@example.com", "subject": "Renewal", "body": "Hello,\r\nDana"}
WIRE = {"action": "wire_transfer", "amount": Decimal("9000.00"), "payee": "Sample Supplies"}
ORDER = {"action": "place_order", "sku": "000912"}


def test_a_reviewer_signs_in_through_a_deep_link_and_approves_edits_and_rejects(site, page, tmp_path):
    running = site(CONFIG)
    agents = Application(running.agents_url, parse_config(CONFIG), tmp_path)
    agents.cue("acts-on-payload")
    mail = agents.start(thread_id="почта/../1 ?#%", payload=MAIL)
    wire, order = agents.start(payload=WIRE), agents.start(thread_id="..", payload=ORDER)
    wait_until(lambda: running.sql("SELECT count(*) FROM reviews_pause WHERE graph > ''") == [(3,)])
    tab = Tab(page, running.url)

    running.sign_in(page, "ana", thread_path(mail))
    expect(tab("h1")).to_have_text("This email will be sent to dana@example.com.")
    page.get_by_role("button", name="Send this email").click()
    expect(tab("#receipt")).to_contain_text("verdict delivered")

    tab("#edit").click()
    page.get_by_label("amount").fill("90.00")
    tab("#preview").click()
    expect(tab(".diff del")).to_contain_text("9000.00")
    tab("#confirm").click()

    page.get_by_role("button", name="Don’t place it").click()
    page.get_by_label("Why not?").fill("Not this month.")
    tab("#confirm-reject").click()
    expect(tab("h1")).to_have_text("Nothing is waiting for you")

    wait_until(lambda: len(agents.notes("finish")) == 3)
    received = [agents.notes("received", thread) for thread in (mail, wire, order)]
    edited = WIRE | {"amount": Decimal("90.00")}
    assert [(r["verdict"], r["edited"], r["payload"], r["notes"], r["approver"]) for (r,) in received] == [
        ("approve", False, MAIL, "", "ana@example.com"),
        ("approve", True, edited, "", "ana@example.com"),
        ("reject", False, ORDER, "Not this month.", "ana@example.com"),
    ]
    assert [agents.notes("effect", thread) for thread in (mail, wire, order)] == [[MAIL], [edited], []]
    assert tab.errors == []
