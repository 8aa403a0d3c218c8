from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr, ValidationError

from reviews.payloads.proposals import Breakpoint, Question
from reviews.payloads.specs import Templates
from reviews.payloads.text import visible
from reviews.payloads.wording import MAX_PREVIEW, wording
from tests.payloads.case_formats import CASES
from tests.payloads.support import scalars, texts


def words(payload, *, values=True, node="", **templates):
    return wording(Question(payload, node=node), Templates(**templates), values=values)


def test_every_button_names_the_action():
    assert astuple(words({"action": "send_email", "to": ["dana@example.com"]}))[:5] == (
        "This email will be sent to dana@example.com.",
        "Send this email",
        "Send the edited email",
        "Edit before sending",
        "Don’t send it",
    )


@pytest.mark.parametrize(
    ("name", "preview", "button"),
    [
        ("createPurchaseOrder", "This purchase order will be created.", "Create this purchase order"),
        ("cancel-subscriptions", "These subscriptions will be cancelled.", "Cancel these subscriptions"),
        ("stripe.refunds.create", "This refund will be created.", "Create this refund"),
        ("mcp__github__create_issue", "This issue will be created.", "Create this issue"),
        ("file_delete", "This file will be deleted.", "Delete this file"),
        ("rollback_release", "This release will be rolled back.", "Roll back this release"),
        ("deleteVMs", "These VMs will be deleted.", "Delete these VMs"),
        ("freeze_address", "This address will be frozen.", "Freeze this address"),
        ("add_user_to_group", "This user will be added to the group.", "Add this user to the group"),
        ("delete_all_users", "All users will be deleted.", "Delete all users"),
        ("mark_invoice_paid", "This invoice will be marked as paid.", "Mark this invoice as paid"),
        ("github__merge_pull_request", "This pull request will be merged.", "Merge this pull request"),
        ("update_user_status", "This user status will be updated.", "Update this user status"),
        ("bulk_delete_users", "These users will be deleted.", "Delete these users"),
        ("edit_file", "This file will be edited.", "Let the agent edit this file"),
        ("search_web", "The agent will search the web.", "Search the web"),
    ],
)
def test_a_name_becomes_a_sentence(name, preview, button):
    assert astuple(words({"action": name}))[:2] == (preview, button)


@pytest.mark.parametrize(
    "name",
    [
        *("python_repl", "order_status", "do_not_send", "dry_run", "cancel_delete_user", "db.users.drop"),
        *("bulk_delete_user", "batch_delete", "git_push", "deploy_prod", "stop_loss", "confirm_delete"),
    ],
)
def test_a_name_that_is_no_plain_command_is_only_quoted(name):
    assert astuple(words({"action": name}))[:2] == (f"The agent will run `{name}`.", f"Run {name}")


@pytest.mark.parametrize(
    ("payload", "preview", "button"),
    [
        (CASES["money_string_and_float"]["value"], "Order 000912 will be refunded.", "Refund this order"),
        (
            {"action": "wire_money", "amount": "48000.00", "currency": "EUR", "payee": "Tarnwick Paper"},
            "48000.00 EUR will be wired to Tarnwick Paper.",
            "Wire this money",
        ),
        (
            CASES["middleware_two_actions"]["value"],
            "2 actions will run: resize this volume and remove these snapshots.",
            "Run both actions",
        ),
        ({"question": "Should I close the account?"}, "Should I close the account?", "Close the account"),
        ("Refund it or replace it?", "Refund it or replace it?", "Continue from ask_human"),
        ("File exists, overwrite?", "File exists, overwrite?", "Continue from ask_human"),
        ("Transfer failed?", "Transfer failed?", "Continue from ask_human"),
        ("Cancel?", "Cancel?", "Cancel this"),
        ("Drop `users`?", "Drop `users`?", "Drop users"),
        ("Approve the transfer?", "Approve the transfer?", "Approve the transfer"),
        ({"action": "review", "instruction": "Read this"}, "Read this", "Continue from ask_human"),
        ({"action": "Pay Sample Ltd 50 EUR"}, "Pay Sample Ltd 50 EUR", "Continue from ask_human"),
        (
            {"action": "send_email", "to": "a@example.com", "cc": [], "bcc": "b@example.com"},
            "This email will be sent to a@example.com, with a copy to b@example.com.",
            "Send this email",
        ),
        ({"action": "delete_file", "path": "/a"}, "The file “/a” will be deleted.", "Delete this file"),
        ({"action": "update_issue", "title": "New"}, "This issue will be updated.", "Update this issue"),
        (
            {"action": "slack_post_message", "channel": "#all"},
            "This message will be posted to #all.",
            "Post this message",
        ),
        (
            [{"name": name, "args": {}} for name in ("delete_file", "delete_file", "execute", *"abb")],
            "6 actions will run: `delete_file` twice, `execute` and 3 more.",
            "Run all 6 actions",
        ),
        ("# A plan\n\nIn detail.", "A plan", "Continue from ask_human"),
        ([1, 2], "The agent will continue from `ask_human`.", "Continue from ask_human"),
    ],
)
def test_the_payload_completes_the_sentence(payload, preview, button):
    assert astuple(words(payload, node="ask_human"))[:2] == (preview, button)


@pytest.mark.parametrize("amount", [4999, "4999"])
def test_a_whole_number_is_not_called_money_because_it_may_be_cents(amount):
    found = words({"action": "refund", "amount": amount, "currency": "usd"})
    assert (found.preview, found.button) == ("An amount of 4999 will be refunded.", "Refund this amount")


def test_only_what_is_drafted_is_called_edited():
    assert astuple(words({"action": "charge_customer"}))[2:5] == (
        "Charge this customer, as edited",
        "Edit before charging",
        "Don’t charge them",
    )


def test_a_breakpoint_says_what_runs_next_and_that_a_reject_ends_the_thread():
    found = wording(Question({}, breakpoint=Breakpoint(("deploy_release",), ())), Templates())
    assert (found.preview, found.reject_button) == ("This release will be deployed.", "End this thread")


def test_config_comes_before_the_pause_and_the_pause_before_the_name():
    pause = {"pausedesk": 1, "action": "pay", "payload": {"a": {"b": "007"}}, "preview": "Own words."}
    assert words(pause, preview="{a.b} {{x}}").preview == "007 {x}"
    assert words(pause, preview="{a.__class__}").preview == "Own words."
    assert astuple(words(pause, button="Wire this money"))[1:5] == (
        "Wire this money",
        "Wire this money, as edited",
        "Edit before wiring",
        "Don’t wire it",
    )


def test_a_secret_is_masked_and_a_broken_template_is_refused():
    assert "hunter2" not in words({"key": SecretStr("hunter2")}, preview="{key}").preview
    with pytest.raises(ValidationError, match="brace"):
        Templates(preview="{amount")


@pytest.mark.parametrize(
    "payload",
    [
        "Send private?",
        {"question": "private"},
        {"action": "send_email", "to": "private"},
        {
            "pausedesk": 1,
            "action": "x",
            "payload": {"to": "private"},
            "preview": "private",
            "button": "private",
        },
    ],
)
def test_without_values_nothing_of_the_payload_appears(payload):
    assert "private" not in str(words(payload, values=False, preview="To {to}."))


_parts = st.sampled_from(
    ["send", "up", "and", "to", "all", "mark", "as", "paid", "s", "api", "_", ".", "A", "?", " "]
)


@given(st.lists(_parts, max_size=6), st.sampled_from(["_", " ", ""]), texts, scalars)
def test_wording_is_one_bounded_visible_line(parts, joint, text, value):
    name = joint.join(parts)
    review = {"pausedesk": 1, "action": name, "payload": {"to": value}, "button": name}
    for payload in (
        review,
        review | {"preview": text * 99},
        f"{name}{text}?",
        {"action": name, "amount": value},
    ):
        for line in astuple(words(payload, node=name)):
            assert 0 < len(line) <= MAX_PREVIEW
            assert line.isprintable()


def test_hidden_characters_are_spelled_out_and_real_spelling_is_kept():
    assert visible("a\u202eb\0\u200d\xa0\ufe0f") == "a⟨U+202E⟩b⟨U+0000⟩⟨U+200D⟩⟨U+00A0⟩⟨U+FE0F⟩"
    kept = "a\tb\r\n👩\u200d💻 ❤\ufe0f می\u200cخواهم"
    assert visible(kept) == kept
