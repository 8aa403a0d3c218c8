"""Every value is on the page, verbatim, and stays text."""

import json
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.payloads.display import differences, markup, tree
from reviews.payloads.display.sections import sections
from reviews.payloads.proposals import Question
from reviews.payloads.specs import Templates
from reviews.payloads.wording import wording
from tests.pages.visitor import Parser
from tests.payloads.case_formats import CASES

MARKUP = '"><i id=injected>x</i>'
PNG = CASES["field_confidence_crops"]["value"]["fields"]["total"]["crop"]
KEYS = [
    "value",
    "confidence",
    "crop",
    "ocr",
    "evidence",
    "action",
    "args",
    "name",
    "description",
    "sql",
    "body",
    MARKUP,
]


def shown(payload):
    found = sections(payload)
    return Parser("".join(markup.prose(one.description) + tree.table(one.rows) for one in found)).root


def numbered(shape, made):
    """The shape, with a distinct value at each leaf."""
    if isinstance(shape, dict):
        return {key: numbered(item, made) for key, item in shape.items()}
    if isinstance(shape, list):
        return [numbered(item, made) for item in shape]
    made.append(f"leaf{len(made)}x" if shape else (len(made) + 101.5) / 1000)
    return made[-1]


@given(
    st.recursive(st.booleans(), lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner))
)
def test_no_value_is_left_off_the_page_whatever_its_keys(shape):
    leaves = []
    page = shown(numbered(shape, leaves))

    assert [leaf for leaf in leaves if str(leaf) not in page.text] == []
    assert not page.all("i")


@pytest.mark.parametrize("key", ["x", "description", "sql", "code", "body", "crop", "ocr"])
@pytest.mark.parametrize(
    "text", [MARKUP, f"select {MARKUP} from t", f"# Plan\n\n{MARKUP} **a** b", MARKUP * 2000]
)
def test_markup_stays_text_in_every_view(key, text):
    payload = {"subject": text, key: text, "field": {"value": text, key: text}, "rows": [{key: text}]}

    for page in (shown(payload), Parser(differences.diff({key: text + "!"}, payload)).root):
        assert not page.all("i")
        assert MARKUP in page.text


def test_markup_in_a_thread_id_a_preview_and_a_note_stays_text(desk, as_ana):
    desk.configure("plain", acts_on_payload=True)
    pause = desk.pause(thread_id=f"plain/{MARKUP}", payload={"question": MARKUP, MARKUP: MARKUP})
    review = as_ana.open(pause)
    form = review.follow("#edit")
    pages = [
        review,
        form,
        form.press("#preview", {"question": MARKUP * 2}),
        as_ana.get("/bulk/", pause=pause.id),
    ]
    pages += [as_ana.get(q=MARKUP, graph=MARKUP), as_ana.get("/threads/", id=MARKUP)]
    pages += [review.press("#confirm-reject", {"notes": MARKUP}), as_ana.open(pause)]

    assert [(MARKUP in page.text, page.all("#injected")) for page in pages] == [(True, [])] * len(pages)


def test_text_can_be_told_from_a_number_and_nothing_is_reformatted():
    page = shown({"a": "40", "b": 40, "c": "000912", "d": Decimal("1.10"), "e": "", "f": None, "g": "E-1001"})

    assert [(one.text, one["class"]) for one in page.all(".exact")] == [
        ("40", "exact quoted"),
        ("40", "exact literal"),
        ("000912", "exact quoted"),
        ("1.10", "exact literal"),
        ("", "exact quoted"),
        ("null", "exact literal"),
        ("E-1001", "exact"),
    ]


def test_hidden_characters_are_spelled_out_and_markdown_makes_none_from_an_entity():
    page = shown({"payee": "Sample\u202e", "description": "Pay **this** to &#x202E; them"})

    assert (page.text.count("⟨U+202E⟩"), page.text.count("&#x202E;")) == (1, 1)
    assert "\u202e" not in page.raw_text


def test_a_values_backticks_are_not_taken_for_the_marks_of_a_name():
    question = Question({"action": "run_command", "command": "echo `id`"})
    preview = wording(question, Templates(preview="`sh` will run {command}")).preview

    assert markup.sentence(preview) == "<code>sh</code> will run echo ⟨U+0060⟩id⟨U+0060⟩"


@pytest.mark.parametrize(
    "text",
    [
        "- the total is 3*4*5",
        "- delete __pycache__ first",
        "- delete /var/*/logs/* now",
        "- the limit is 100\n+ the limit is 900",
        "| payee | amount |\n|---|---|\n| Sample | 40 | 9000 |",
        '**Pay** this [invoice](https://example.com "and 9000 more")',
        "- copy it to C:\\$data",
    ],
)
def test_text_that_markdown_would_alter_is_shown_verbatim(text):
    assert Parser(markup.prose(text)).root.raw_text == text


def test_ordinary_markdown_is_rendered_and_its_lists_keep_their_numbers():
    source = "# Plan\n\n5. **Ask** _first_ & see `a/*.py`\n9. Pay 2 + 2\n\n```python\nx = a*b*c\n```"
    page = Parser(markup.prose(source)).root.one(".prose")

    assert [(item["value"], item.text) for item in page.all("li")] == [
        ("5", "Ask first & see a/*.py"),
        ("9", "Pay 2 + 2"),
    ]


@pytest.mark.parametrize(
    ("payload", "kind"),
    [
        ({"path": "hosts", "content": "# Hosts\n\n10.0.0.1 a\n10.0.0.2 b\n"}, "code"),
        ({"content": "# Settings\n\ndef load():\n    return 1\n"}, "code"),
        ({"content": "# Keys\n\nA=1\nB=2"}, "code"),
        ({"content": "-- Why\r\nBEGIN;\r\nDROP TABLE users;"}, "code sql"),
        ({"content": "@@ -1 +1 @@\r\n-limit = 1\r\n+limit = 9\r\n"}, "code patch"),
    ],
)
def test_a_file_a_migration_and_a_patch_are_code_whatever_their_key(payload, kind):
    block = shown(payload).one(".code")

    assert (block["class"], block.raw_text) == (f"block {kind}", payload["content"])


def test_markdown_loads_nothing_and_hides_nothing():
    source = "# Plan\n\n![x](https://example.com/x.png) [run](javascript:alert(1))"
    source += " <!-- aside -->\n\n[ref]: /hidden"
    page = Parser(markup.prose(source)).root

    assert not page.all("img")
    assert [link["href"] for link in page.all("a")] == ["https://example.com/x.png"]
    assert "<!-- aside -->" in page.one(".prose").text
    assert "[ref]: /hidden" in page.one(".prose").text
    assert page.one("details").one(".block").raw_text == source


@pytest.mark.parametrize(
    "payload",
    [
        {"total": {"value": "9", "confidence": 0.4, "crop": PNG, "ocr_text": "g"}},
        {"total": "9", "evidence": {"total": {"confidence": 0.4, "crop": PNG, "ocr": "g"}}},
        {"total": "9", "confidence": {"total": 0.4}, "crops": {"total": PNG}, "raw_ocr": {"total": "g"}},
        {
            "pausedesk": 1,
            "action": "file",
            "payload": {"total": "9"},
            "evidence": {"total": {"confidence": 0.4, "crop": PNG, "ocr": "g"}},
        },
    ],
)
def test_evidence_stands_on_its_fields_row_and_low_confidence_is_marked(payload):
    row = shown(payload).one(".low")

    assert [cell.text for cell in row.children] == ["total", "9", "", "g", "0.4 check"]
    assert row.one("img")["src"] == PNG


def test_a_remote_crop_is_named_and_not_loaded():
    page = shown({"total": {"value": "9", "crop_url": "https://example.com/crop.png"}})

    assert not page.all("img")
    assert "https://example.com/crop.png" in page.text


def test_a_large_payload_is_all_there_in_few_elements():
    records = [{"sku": f"S-{number}", "qty": number} for number in range(20_000)]
    page = shown({"action": "import", "records": records})

    assert json.loads(page.one(".long").raw_text) == records
    assert len(list(page.walk())) < 100


@pytest.mark.parametrize("count", [2000, 20_000])
def test_a_decimal_can_be_told_from_text_in_a_large_payload_too(count):
    amounts = [Decimal("1.10"), "1.10", '1.10" Decimal']
    records = [{"sku": "S-1", "amount": amounts[number % 3]} for number in range(count)]
    text = shown({"action": "import", "records": records}).one(".long").raw_text

    assert re.findall(r'"amount": (.*?)}?,?$', text, re.MULTILINE)[:3] == [
        '"1.10" Decimal',
        '"1.10"',
        r'"1.10\" Decimal"',
    ]


def test_a_change_deep_in_a_long_text_is_shown_with_its_surroundings():
    filler = "word " * 50_000
    page = Parser(
        differences.diff({"text": f"{filler}ten {filler}"}, {"text": f"{filler}many {filler}"})
    ).root

    assert (page.one("del").text, page.one("ins").text) == ("ten", "many")
    assert len(page.text) < 3000


@given(st.text("ab .\n<", min_size=41, max_size=80), st.text("ab .\n<", max_size=80))
def test_the_two_sides_of_a_difference_are_the_two_texts(before, after):
    cells = Parser(differences.diff({"text": before}, {"text": before[:20] + after})).root.all("td")

    assert [cell.raw_text for cell in cells] in ([before, before[:20] + after], [])
