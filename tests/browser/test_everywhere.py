"""Without scripts, on a phone, in the dark and in another time zone."""

import gzip
from datetime import timedelta

from playwright.sync_api import expect

from reviews.workflow.links import thread_path
from tests.payloads.case_formats import CASES
from tests.support.desk import WIRE


def test_a_pause_can_be_approved_edited_and_rejected_without_scripts(desk, new_tab):
    desk.configure("plain", acts_on_payload=True)
    threads = [desk.pause().thread_id for _ in range(3)]
    tab = new_tab(java_script_enabled=False).go()

    tab("#start").click()
    tab("#approve").click()
    tab("#edit").click()
    tab.page.get_by_label("amount").fill("45.00")
    tab("#preview").click()
    tab("#confirm").click()
    tab("#reject").click()
    tab("#reject-note").fill("No.")
    tab("#confirm-reject").click()

    expect(tab("h1")).to_have_text("Nothing is waiting for you")
    desk.deliver()
    assert [desk.notes("effect", thread) != [] for thread in threads] == [True, True, False]
    assert desk.notes("received", threads[1])[0]["amount"] == "45.00"


def test_every_state_passes_axe_and_fits_a_laptop_and_a_phone(desk, new_tab):
    desk.configure("plain", acts_on_payload=True)
    failed, drifted = desk.pause(), desk.pause()
    desk.cue("taken-ask", "raise-once")
    desk.settle(failed, by="otto")
    desk.cue("draft-ask", {"action": "delete_account"})
    desk.settle(drifted, by="otto")
    desk.cue("draft-ask", None)
    crops, batch, plan, lines = (
        desk.pause(payload=CASES[name]["value"])
        for name in (
            "field_confidence_crops",
            "middleware_two_actions",
            "long_markdown_plan",
            "nested_args_action",
        )
    )
    paths = [thread_path(pause.thread_id, pause.id) for pause in (crops, batch, plan, failed, drifted)]
    paths += ["/", f"{paths[0]}&view=edit", f"{paths[1]}&view=edit", f"/bulk/?pause={lines.id}"]
    laptop = new_tab("otto")
    phone = new_tab("otto", viewport={"width": 390, "height": 800}, color_scheme="dark")

    for tab in (laptop, phone):
        for path in paths:
            assert tab.go(path).violations() == [], path
            assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
            for button in tab(".bar > :is(button, a, form)").all():
                expect(button).to_be_in_viewport(ratio=1)
    laptop.open(crops)("#reject").click()
    assert laptop.violations() == []
    laptop.go(f"{paths[0]}&view=edit").type("1,234.50\n")
    expect(laptop("#confirm")).to_be_enabled()
    assert laptop.violations() == []


def test_the_buttons_say_when_the_payload_goes_on_below_them(desk, tab):
    tab.open(desk.pause(payload={f"field_{number}": number for number in range(40)}))
    expect(tab(".bar.cut")).to_be_visible()

    tab(".timeline").scroll_into_view_if_needed()

    expect(tab(".bar.cut")).to_have_count(0)


def test_no_column_of_a_table_is_pushed_out_of_sight(desk, new_tab):
    pause = desk.pause(payload={"lines": [{"url": "x" * 190, "sku": "S-1", "item": "Desk", "price": 9000}]})

    for width in (1280, 390):
        tab = new_tab(viewport={"width": width, "height": 900}).open(pause)
        expect(tab(".records .literal")).to_be_in_viewport(ratio=1)


def test_times_are_in_the_readers_zone(desk, new_tab):
    pause = desk.pause(payload=WIRE)
    tab = new_tab(timezone_id="Asia/Kolkata", locale="en-GB").open(pause)

    local = pause.paused_at + timedelta(hours=5, minutes=30)
    expect(tab(".timeline time").last).to_contain_text(f"{local:%H:%M}")


def test_all_scripts_together_stay_within_35_kb_gzipped(desk, tab):
    sources = tab.go().page.evaluate("[...document.scripts].map((script) => script.src)")

    assert 0 < sum(len(gzip.compress(tab.page.request.get(url).body())) for url in sources) <= 35_000
