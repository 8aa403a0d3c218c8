"""The manual's links and examples. Those that need a running site are in tests/deploy."""

import json
import re
import tomllib
from argparse import _ActionsContainer
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.core.management import load_command_class
from standardwebhooks import Webhook, WebhookVerificationError

from console import cli
from console.commands import DJANGO_OPTIONS
from reviews.config import file
from tests.support.manual import ROOT, block, blocks
from tests.team.support import SECRET

DOCS = sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))
PAGES = ["README.md", "CHANGELOG.md", *DOCS]


def prose(path):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", path.read_text())


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", prose(path).lower())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(ROOT / page)))
    return [link for link in found if "://" not in link]


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = (ROOT / page).parent / name if name else ROOT / page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    assert [(page, link) for page in PAGES for link in links(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    assert set(DOCS) - set(links("README.md")) == set()


def test_ci_runs_the_readmes_test_command():
    assert block("README.md", "sh", "pytest").strip() in (ROOT / ".ci/run").read_text().splitlines()


def test_the_paths_in_the_architecture_exist():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", prose(ROOT / "docs/architecture.md"))

    assert paths
    assert [
        path for path in paths if not ((ROOT / path).exists() or (ROOT / "reviews" / path).exists())
    ] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_every_toml_example_is_a_valid_config(page):
    for example in blocks(page, "toml"):
        graphs = tomllib.loads(example).get("graphs", {})
        # An example may show only part of a graph.
        bare = [name for name, keys in graphs.items() if "path" not in keys]
        for name in bare:
            head = f"[graphs.{name}]\n"
            whole = f'{head}path = "sample.py:graph"\n'
            example = example.replace(head, whole) if head in example else example + whole
        config = file.parse(example, ROOT / page)
        assert config.graphs or config.webhooks


def run(page, holding, **names):
    exec(block(page, "python", holding), names)
    return names


def test_the_format_function_answers_each_verdict():
    answer = run("docs/formats.md", "def order_answer")["order_answer"]
    reply = {"payload": {"tool_call": {"args": {"count": 2}}}, "notes": "Too many"}

    assert [answer(SimpleNamespace(verdict=kind, **reply)) for kind in ("approve", "edit", "reject")] == [
        {"action": "continue"},
        {"action": "update", "data": {"count": 2}},
        {"action": "feedback", "data": "Too many"},
    ]


def test_the_webhook_receiver_takes_only_what_was_signed():
    event_of = run("docs/notifications.md", "def event_of")["event_of"]
    body, now = json.dumps({"type": "pause.opened"}), datetime.now(UTC)
    headers = {"webhook-id": "1", "webhook-timestamp": str(int(now.timestamp()))}
    headers["webhook-signature"] = Webhook(SECRET).sign("1", now, body)

    assert event_of(body.encode(), headers, SECRET) == {"type": "pause.opened"}
    with pytest.raises(WebhookVerificationError):
        event_of(b"{}", headers, SECRET)


def test_the_run_config_and_the_serializer_examples_run(monkeypatch):
    monkeypatch.setenv("LANGGRAPH_AES_KEY", "sixteen byte key")
    names = {"Context": dict, "store": None, "vault": SimpleNamespace(read=str.upper)}
    rebuild = run("docs/connecting.md", "def run_config", **names)["run_config"]
    serde = run("docs/connecting.md", "serde =")["serde"]

    assert rebuild({"configurable": {"tenant": "acme"}})["configurable"] == {"bank_login": "ACME"}
    assert serde.loads_typed(serde.dumps_typed("sample")) == "sample"


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_the_reference_has_each_command_with_exactly_its_options(name, monkeypatch):
    options, add = set(), _ActionsContainer._add_action
    monkeypatch.setattr(
        _ActionsContainer,
        "_add_action",
        lambda parser, action: options.update(action.option_strings) or add(parser, action),
    )
    if name in cli.STANDALONE:
        with suppress(SystemExit):
            import_module(cli.STANDALONE[name]).main(["--help"])
    else:
        load_command_class("reviews", name).create_parser("pausedesk", name)
    sections = re.findall(rf"(?ms)^## `{name}\b.*?(?=^## )", (ROOT / "docs/commands.md").read_text())

    assert sections
    ours = {option for option in options if option.startswith("--")} - DJANGO_OPTIONS
    assert set(re.findall(r"`(--[\w-]+)", "".join(sections))) == ours - {"--help", "--skip-checks"}
