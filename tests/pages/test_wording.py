"""What one part of the console records, the others can put in words."""

from django.template.loader import render_to_string

from reviews.workflow import audit
from reviews.workflow.auditlog import erase
from reviews.workflow.operating import reminders
from tests.pages.visitor import Parser, Visitor

ANSWERABLE_BATCH = {
    "action_requests": [{"name": name, "args": {"id": 1}} for name in ("pay", "mail")],
    "review_configs": [
        {"action_name": name, "allowed_decisions": ["approve", "reject", "respond"]}
        for name in ("pay", "mail")
    ],
}


def test_a_batch_that_is_only_answered_and_rejected_says_that_nothing_will_run(desk, as_ana):
    form = as_ana.open(desk.pause(payload=ANSWERABLE_BATCH)).follow("#edit")

    page = form.press("#preview", {"action-0": "answer", "action-0-text": "Paid.", "action-1": "reject"})

    assert page.heading == "None of these actions will run."


def test_an_escalation_with_no_group_says_to_whom_and_why(desk, as_ana):
    pause = desk.pause()
    audit.append(reminders.escalate([pause], audit.SYSTEM, "It waited too long."))

    told = as_ana.open(pause).one(".timeline").text

    assert "This review was escalated to the operators. It waited too long." in told


def test_a_settled_call_is_in_its_threads_timeline(desk, as_ana, otto):
    pause = desk.pause()
    audit.record("call_settled", otto.email, pause, function="pay", key="sample", ran=False)

    told = as_ana.open(pause).one(".timeline").text

    assert "otto@example.com settled a call of pay that was in doubt: it did not take effect." in told


def test_an_erased_pause_keeps_a_name_and_says_who_erased_it(desk, as_ana, ada):
    pause = desk.settle(desk.pause())
    erase.erase(ada, pause.thread_id)

    page = as_ana.open(pause)

    assert [page.heading] == as_ana.get(show="decided").queue == ["An admin erased this pause’s payload."]
    assert "ada@example.com erased this thread’s payloads." in page.one(".timeline").text


def test_the_audit_logs_filter_names_events_as_its_rows_do(desk, otto):
    desk.pause()

    page = Visitor(otto).get("/audit/", kind="opened")

    (chosen,) = (option for option in page.all("option") if "selected" in option.attributes)
    assert chosen.text == page.one("tbody").one("th").text == "Paused"


def test_the_audit_log_shows_a_filter_that_only_its_address_gave(desk, otto):
    pause = desk.pause()

    inputs = Visitor(otto).get("/audit/", pause_id=pause.id).one(".audit-filters").all("input")

    assert {one["name"]: one.value for one in inputs}["pause_id"] == str(pause.id)


def test_the_operations_page_quotes_a_graphs_name_as_toml_needs():
    graphs = [{"name": "shop.orders", "unreviewed_breakpoints": 1}]

    html = render_to_string("ops/faults.html", {"services": {"graphs": graphs}})

    assert '[graphs."shop.orders"]' in Parser(html).root.text
