import re
from pathlib import Path

import pytest

from reviews.config import file
from reviews.config.environment import Environment
from reviews.config.schema import Config
from reviews.config.urls import conninfo

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = (DOCS / "configuration.md").read_text()
PAGES = ["configuration.md", "connecting.md", "agent-inbox.md"]


def test_every_key_and_variable_is_in_the_reference():
    variables = {f"PAUSEDESK_{name.upper()}" for name in (*Environment.model_fields, "home")}

    assert {name for name in (*file.known_keys(Config), *variables) if f"`{name}`" not in REFERENCE} == set()
    assert set(re.findall(r"PAUSEDESK_\w+", REFERENCE)) == variables


def test_each_url_in_the_reference_is_read():
    urls = re.findall(r"`(.*)` \|", REFERENCE.partition("### Database URLs")[2])

    assert ["dbname=agents" in conninfo(url) for url in urls] == [True] * 6


@pytest.mark.parametrize("page", PAGES)
def test_each_example_is_a_valid_config(page):
    examples = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text(), re.S)

    assert examples
    assert all(file.parse(example, DOCS / page).graphs for example in examples)


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_heading(page):
    for name, anchor in re.findall(r"\]\(([\w-]+\.md)#?([\w-]*)\)", (DOCS / page).read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (DOCS / name).read_text().lower())
        assert anchor in ("", *(re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings))
