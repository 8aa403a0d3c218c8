import json
from base64 import b64decode
from copy import deepcopy
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from console.demo import agents, catalog, records, samples
from console.demo.command import config
from reviews import gate
from reviews.lint import lint_file
from reviews.workflow.terms import terms_of

ANSWERS = {"logistics": "rail", "onboarding": "Marlowick Bakery Ltd"}
DONE = {
    "documents": "Filed invoice BP-20939",
    "outreach": "Sent “Your cargo cover renews next month” to dana@example.com.",
    "purchasing": "Ordered goods for 2371.50 EUR from Halvern Office.",
    "support": "Refunded 64.90 EUR for order 000912.",
    "releases": "Deployed client-portal 4.12.0 to 25% of production.",
    "logistics": "Booked Fennick Rail",
    "onboarding": "Opened a policy for Marlowick Bakery Ltd.",
    "notices": "Published “Changes to your cargo cover”.",
    "maintenance": "Ran SQL on the policies database.",
}


@pytest.fixture
def desk(make_desk, agents_url):
    gate.setup()
    records.set_up()
    yield make_desk(config().replace('reviewers = ["treasury"]', ""))
    with records.connect() as connection:
        connection.execute("DROP TABLE demo_ledger, demo_mails, demo_counters, pausedesk_effects")


def start(desk, graph):
    thread_id = f"{desk.config.graphs[graph].thread_prefix}1"
    return desk.pending(desk.start(graph, getattr(samples, graph)(0), thread_id=thread_id))


def test_each_approval_is_in_the_ledger_with_its_approver(desk):
    for graph, summary in DONE.items():
        verdict = {"verdict": "answer", "answer": ANSWERS[graph]} if graph in ANSWERS else {}
        assert desk.settle(start(desk, graph)[0], **verdict).status == "delivered"
        effect = records.effects()[0]
        assert (effect.summary[: len(summary)], effect.approvers) == (summary, ["ana@example.com"])
    assert len(records.effects()) == len(DONE)


def test_no_reject_leaves_a_row(desk):
    for graph in catalog.available(desk.config).keys() - ANSWERS.keys():
        for pause in start(desk, graph):
            assert desk.settle(pause, "reject").status in ("delivered", "ended")
    assert (records.effects(), desk.pending()) == ([], [])


def test_one_total_disagrees_with_its_scan_and_is_filed_as_corrected(desk):
    *_, misread = start(desk, "documents")
    asked = deepcopy(terms_of(misread).question.payload)
    evidence = asked["evidence"]["total"]
    scanned = "".join(ElementTree.fromstring(b64decode(evidence["crop"].partition(",")[2])).itertext())
    assert (asked["payload"]["total"], scanned, evidence["confidence"]) == (
        Decimal("1284.50"),
        "1,234.50",
        0.61,
    )

    asked["payload"]["total"] = Decimal("1234.50")
    desk.settle(misread, "edit", payload=asked)

    assert [effect.summary for effect in records.effects()] == ["Filed invoice TP-20931 for 1234.50 EUR."]


def test_the_drifting_draft_is_sent_only_after_its_second_review(desk):
    again = desk.settle(*start(desk, "replies"))
    assert (again.status, again.revision, records.effects()) == ("pending", 2, [])

    reviewed = terms_of(again).question.payload["body"]
    assert desk.settle(again).status == "delivered"
    assert [json.loads(effect.details)["body"] for effect in records.effects()] == [reviewed]


def test_the_linter_reports_the_drifting_draft_and_nothing_else():
    files = Path(agents.__file__).parent.glob("*.py")
    assert [(file.name, found.rule) for file in files for found in lint_file(file)] == [
        ("drifting.py", "drift")
    ]
