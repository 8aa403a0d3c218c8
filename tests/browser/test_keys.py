from playwright.sync_api import expect

from reviews.models import Verdict


def ask(desk, *questions):
    return [desk.pause(payload={"question": question, "amount": 40}) for question in questions]


def verdicts():
    return list(Verdict.objects.order_by("created_at").values_list("pause__preview", "kind"))


def test_keys_move_open_claim_approve_edit_and_reject(desk, tab):
    desk.configure("plain", acts_on_payload=True)
    ask(desk, "One?", "Two?", "Three?")

    tab.go().press("j", "j", "Enter")
    tab.shows("Two?")
    tab.press("k")
    tab.shows("One?")
    tab.press("c")
    expect(tab("#claim")).to_contain_text("claimed by you")
    tab.press("a")
    tab.shows("Two?")
    tab.press("e")
    expect(tab.page.get_by_label("question")).to_be_focused()
    tab.press("Tab")
    tab.type("45\n")
    expect(tab("#confirm")).to_be_enabled()
    tab.press("a")
    tab.shows("Three?")
    tab.press("r")
    tab.type("a jar")
    tab.press("Control+Enter")
    expect(tab("h1")).to_have_text("Nothing is waiting for you")

    desk.deliver()
    assert verdicts() == [("One?", "approve"), ("Two?", "edit"), ("Three?", "reject")]
    assert sorted((got["amount"], got["notes"]) for got in desk.notes("received")) == [
        (40, ""),
        (40, "a jar"),
        (45, ""),
    ]


def test_keys_search_select_show_the_raw_payload_and_help(desk, tab):
    ask(desk, "Red one?", "Blue one?", "Red two?")

    tab.go().press("?")
    expect(tab("#help")).to_be_visible()
    tab.press("Escape", "/")
    tab.type("red")
    expect(tab(".preview")).to_have_text(["Red one?", "Red two?"])
    expect(tab.page).to_have_url(f"{tab.base_url}/?q=red")
    tab.press("Escape", "Enter")
    tab.shows("Red one?")
    tab.press("v")
    expect(tab(".payload .code")).to_contain_text('"amount": 40')
    tab.press("x", "j")
    tab.shows("Red two?")
    tab.press("x", "b")
    tab("#reject-all").click()

    expect(tab("h1")).to_have_text("2 of 2 verdicts recorded")
    assert verdicts() == [("Red one?", "reject"), ("Red two?", "reject")]


def test_a_number_picks_an_option(desk, tab):
    desk.configure("plain", format="choice")
    tab.open(desk.pause(payload={"question": "Which?", "options": ["road", "rail"]})).shows("Which?")

    tab.press("a", "2", "a")

    expect(tab("#receipt")).to_contain_text("Answered by you")
    desk.deliver()
    assert desk.notes("received") == ["rail"]


def test_a_held_key_a_drummed_key_and_a_double_click_each_decide_one_pause(desk, tab):
    first, *_ = ask(desk, "One?", "Two?", "Three?", "Four?")
    tab.open(first).shows("One?")

    for _ in range(25):
        tab.page.keyboard.down("a")
        tab.page.wait_for_timeout(50)
    tab.page.keyboard.up("a")
    tab.shows("Two?")
    assert len(verdicts()) == 1

    # In the page, so that a busy machine cannot stretch the gaps between the presses.
    tab.page.evaluate("""async () => {
        for (let press = 0; press < 12; press++) {
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
            await new Promise((done) => setTimeout(done, 120));
        }
    }""")
    tab.shows("Three?")
    assert len(verdicts()) == 2

    tab("#approve").click()
    tab.shows("Four?")
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    tab.poll()
    assert verdicts() == [("One?", "approve"), ("Two?", "approve"), ("Three?", "approve")]


def test_a_held_key_does_not_type_into_the_note_that_it_opens(desk, tab):
    tab.open(ask(desk, "One?")[0]).shows("One?")

    for _ in range(4):
        tab.page.keyboard.down("r")

    expect(tab("#reject-note")).to_be_focused()
    expect(tab("#reject-note")).to_have_value("")


def test_while_another_pause_is_unfolded_only_its_own_button_decides(desk, tab):
    first, _ = desk.pending(desk.start("fanout", items=[{"question": "One?"}, {"question": "Two?"}]))
    tab.open(first).shows("One?")

    tab(".other summary").click()
    tab.press("a")

    expect(tab("#approve")).to_be_hidden()
    assert (verdicts(), tab.violations()) == ([], [])
    with tab.page.expect_navigation():
        tab(".other button").click()
    assert verdicts() == [("Two?", "approve")]
