from decimal import Decimal

import pytest
from pydantic import SecretStr, ValidationError

from reviews.payloads.choices import ActionChoice, Choice
from reviews.payloads.proposals import Breakpoint, actions_of
from reviews.payloads.values import Invalid
from tests.payloads.case_formats import CASES
from tests.payloads.support import SPEC, format_of, sent

BATCH = CASES["middleware_two_actions"]["value"]
ORDER = {"action": "buy", "qty": 9000, "key": SecretStr("k"), "total": {"value": "1", "confidence": 0.4}}
REVIEW = {"pausedesk": 1, "action": "pay", "payload": {"amount": Decimal(5), "action": "x", "to": "a"}}


def test_a_format_is_never_guessed_and_a_declared_one_wins():
    assert format_of({"question": "Go?"}) is None
    assert format_of("Which?", "choice") is None
    assert format_of(BATCH, "bool").name == "middleware"


def test_the_payloads_fields_never_replace_the_verdicts_own():
    payload = {"approved": True, "verdict": "approve", "to": "a"}
    assert sent(format_of(payload, "verdict"), Choice("reject", "No.")) == {
        "verdict": "reject",
        "approved": False,
        "edited": False,
        "approver": "omar@example.com",
        "approvers": ["ana@example.com", "omar@example.com"],
        "notes": "No.",
        "verdict_id": "v-1",
        "decided_at": "2030-01-31T09:00:00+00:00",
        "payload": payload,
        "to": "a",
    }


def test_an_edit_needs_acts_on_payload_and_says_so():
    choice = Choice("edit", payload=ORDER | {"qty": 90})
    with pytest.raises(Invalid, match="acts_on_payload = true"):
        format_of(ORDER, "verdict").check(choice)
    value = sent(format_of(ORDER, "verdict", acts_on_payload=True), choice)
    assert (value["verdict"], value["edited"], value["qty"], value["payload"]["qty"]) == (
        "approve",
        True,
        90,
        90,
    )


@pytest.mark.parametrize(("payload", "spec"), [(ORDER, "bool"), (ORDER, "text"), (BATCH, None)])
def test_a_format_that_sends_no_payload_back_never_claims_to_act_on_it(payload, spec):
    assert not format_of(payload, spec, acts_on_payload=True).acts_on_payload


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        (Choice("edit", payload=dict(ORDER)), "Nothing was changed"),
        (Choice("approve", payload=ORDER | {"qty": 1}), "Send changes as an edit"),
        (Choice("approve", answer="yes"), "takes none"),
        (Choice("approve", actions=(ActionChoice("reject"),)), "one verdict"),
        (Choice("reject", "a\0"), "NUL"),
        (Choice("edit", payload=ORDER | {"action": "sell"}), "action cannot be edited"),
        (Choice("edit", payload={"qty": 1}), "action cannot be edited. It is missing"),
        (Choice("edit", payload=ORDER | {"tool": "sell"}), "tool cannot be edited"),
        (Choice("edit", payload=ORDER | {"key": SecretStr("other")}), "key cannot be edited"),
        (Choice("edit", payload=ORDER | {"total": "1"}), "total.confidence cannot be edited"),
        (Choice("edit", payload=ORDER | {"memo": ORDER["key"]}), "cannot copy"),
        (Choice("edit", payload=ORDER | {"qty": 2**64}), "64 bits"),
        (Choice("edit", payload=ORDER | {"qty": float("nan")}), "not finite"),
        (Choice("edit", payload=ORDER | {"a\0": 1}), "NUL"),
        (Choice("edit", payload="buy"), "cannot be edited"),
    ],
)
def test_a_bad_choice_is_refused_with_its_cause(choice, cause):
    with pytest.raises(Invalid, match=cause):
        format_of(ORDER, "verdict", acts_on_payload=True).check(choice)


def test_review_gets_its_inner_payload_within_its_editable_fields_and_schema():
    schema = {"properties": {"amount": {"type": "number", "maximum": 10}}}
    envelope = REVIEW | {"editable": ["amount"], "schema": schema, "call": "c1"}
    format = format_of(envelope)

    def edited(**fields):
        return Choice("edit", payload=envelope | {"payload": REVIEW["payload"] | fields})

    value = sent(format, edited(amount=Decimal(7)))
    assert (value["action"], value["call"], value["payload"]["amount"]) == ("pay", "c1", Decimal(7))
    assert format.acts_on_payload
    with pytest.raises(Invalid, match="maximum"):
        format.check(edited(amount=Decimal(11)))
    with pytest.raises(Invalid, match="to cannot be edited"):
        format.check(edited(to="b"))
    assert format_of(REVIEW | {"editable": False}).offers == ("approve", "reject")


def test_a_breakpoint_sends_only_the_changed_keys():
    state = {"order": {"qty": 1, "sku": "a"}, "note": "", "messages": []}
    format = format_of(state, breakpoint=Breakpoint(("buy",), ("order", "note")))
    order = {"order": {"qty": 2, "sku": "a"}}
    assert sent(format, Choice("edit", payload=state | order)) == order
    assert sent(format, Choice("approve")) == {}
    with pytest.raises(Invalid, match="cannot be edited"):
        format.check(Choice("edit", payload=state | {"messages": ["hi"]}))


def test_a_batch_takes_its_verdict_from_its_actions():
    format = format_of(BATCH)
    mixed = (ActionChoice("reject"), ActionChoice("approve"))
    checked = format.check(Choice("approve", actions=mixed))
    assert (checked.verdict, format.approved_actions(checked)) == ("approve", (1,))
    assert format.check(Choice("approve", actions=mixed[:1] * 2)).verdict == "reject"
    with pytest.raises(Invalid, match="not every action is rejected"):
        format.check(Choice("reject", actions=mixed))
    with pytest.raises(Invalid, match="2, not 1"):
        format.check(Choice("approve", actions=mixed[:1]))


@pytest.mark.parametrize(
    ("index", "change"), [(0, {"name": "drop_table"}), (1, {"args": {}}), (0, {"args": 1})]
)
def test_an_edit_cannot_swap_the_tool_or_touch_a_locked_action(index, change):
    requests = [call | change if i == index else call for i, call in enumerate(BATCH["action_requests"])]
    with pytest.raises(Invalid, match=r"cannot be edited|keep its type"):
        format_of(BATCH).check(Choice("edit", payload=BATCH | {"action_requests": requests}))


def test_a_choice_sends_the_options_own_value():
    format = format_of({"options": [{"label": "Low", "value": Decimal("1.5")}, 2]}, "choice")
    assert [option.label for option in format.options] == ["Low", "2"]
    assert sent(format, Choice("answer", answer="1.5")) == Decimal("1.5")
    assert format.approved_actions(Choice("answer", answer=2)) == (0,)
    with pytest.raises(Invalid, match="not one of the options"):
        format.check(Choice("answer", answer="2"))


def test_a_literal_format_offers_only_what_it_gives():
    format = format_of("Go?", {"reject": False})
    assert (format.offers, sent(format, Choice("reject"))) == (("reject",), False)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda reply: reply.payload["nope"], "raised KeyError: 'nope'"),
        (lambda reply: None, "returned None"),
        (lambda reply: object(), "plain data"),
        (lambda reply: [2**64], "64 bits"),
        (lambda reply: {"ok": True}, "a reject would approve"),
    ],
)
def test_a_faulty_format_function_is_a_clear_error(function, cause):
    with pytest.raises(Invalid, match=f"formats.py:answer .*{cause}"):
        sent(format_of({"a": 1}, function=function), Choice("reject"))


def test_a_format_function_cannot_change_the_stored_payload():
    payload = {"lines": [1]}
    format = format_of(payload, function=lambda reply: [reply.payload["lines"].pop(), reply.original])
    assert sent(format, Choice("approve")) == [1, {"lines": [1]}]
    assert payload == {"lines": [1]}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("boolean", 'a format is "verdict"'),
        ({}, "give a value"),
        ({"approve": 1, "reject": True}, "same value"),
        ({"aprove": 1}, "Extra inputs"),
        ({"function": "formats.py", "verdicts": ["approve"]}, "file.py:name"),
        ({"function": "formats.py:f"}, "verdicts"),
    ],
)
def test_a_mistyped_format_is_refused(spec, cause):
    with pytest.raises(ValidationError, match=cause):
        SPEC.validate_python(spec)


@pytest.mark.parametrize(
    ("payload", "found"),
    [
        ("Go?", [(None, ())]),
        ({"action": "Please look at this before we send it."}, [(None, ())]),
        ({"name": "Dana", "age": 3}, [(None, ())]),
        ({"action": "refund", "order": 1}, [("refund", ())]),
        ({"tool": "ls", "tool_input": {}}, [("ls", ("tool_input",))]),
        (
            {"tool_calls": [{"name": "a", "args": {}}, {"function": {"name": "b", "arguments": "{}"}}]},
            [("a", ("tool_calls", 0, "args")), ("b", ("tool_calls", 1, "function", "arguments"))],
        ),
    ],
)
def test_actions_are_found_in_common_shapes(payload, found):
    assert [(action.name, action.path) for action in actions_of(payload)] == found


def test_arguments_that_are_json_in_a_string_must_stay_json():
    def call(arguments):
        return {"tool_calls": [{"function": {"name": "book", "arguments": arguments}}]}

    format = format_of(call('{"nights": 2}'), "verdict", acts_on_payload=True)

    assert sent(format, Choice("edit", payload=call('{"nights": 3}')))["payload"] == call('{"nights": 3}')
    for broken in ('{"nights": 3', "3"):
        with pytest.raises(Invalid, match="JSON"):
            format.check(Choice("edit", payload=call(broken)))


def test_options_may_be_named_choices():
    assert sent(format_of({"choices": [1, 2]}, "choice"), Choice("answer", answer=2)) == 2
