"""For each case in cases.json: the format that its graph would configure, and what a reviewer does."""

import json
from pathlib import Path

CASES = {case["name"]: case for case in json.loads(Path(__file__).with_name("cases.json").read_text("utf-8"))}


def refund(reply):
    return {"approved": reply.verdict != "reject"} | {
        change.path[0]: change.after for change in reply.changes
    }


def purchase_order(reply):
    if reply.verdict == "edit":
        return {"action": "update", "data": reply.payload["tool_call"]["args"]}
    return (
        {"action": "continue"} if reply.verdict == "approve" else {"action": "feedback", "data": reply.notes}
    )


def true_or_feedback(reply):
    return True if reply.verdict == "approve" else reply.answer


def decision(reply):
    return {"decision": reply.verdict, "notes": reply.notes}


def edited_text(reply):
    return reply.payload["本文"]


def corrections(reply):
    corrected = {change.path[1]: change.after for change in reply.changes}
    return {"approved": reply.verdict != "reject"} | ({"corrections": corrected} if corrected else {})


def per_record(reply):
    return [
        {"record": new["record"], "action": "adjust", "amount": new["amount"]}
        if new != old
        else {"record": new["record"], "action": "reject" if reply.verdict == "reject" else "approve"}
        for old, new in zip(reply.original, reply.payload, strict=True)
    ]


def _function(name, verdicts="approve edit reject"):
    return {"function": f"{__file__}:{name}", "verdicts": verdicts.split()}


# The value of `format` in pausedesk.toml. None: the pause declares its own.
FORMATS = {
    "plain_string_bool": "bool",
    "plain_string_yes_no": "yes_no",
    "question_dict_bool": "bool",
    "question_dict_word": "word",
    "money_string_and_float": _function("refund"),
    "nested_args_action": _function("purchase_order"),
    "inbox_email": None,
    "inbox_respond_only": None,
    "middleware_two_actions": None,
    "long_markdown_plan": _function("true_or_feedback", "approve answer"),
    "options_objects": "choice",
    "arabic_rtl": _function("decision", "approve reject"),
    "japanese_edit_text": _function("edited_text", "approve edit"),
    "field_confidence_crops": _function("corrections"),
    "list_of_records": _function("per_record"),
    "free_text_question": "text",
}

# The path of the field that is edited, and what is typed into it.
EDITS = {
    "money_string_and_float": (("amount",), "1200.00"),
    "nested_args_action": (("tool_call", "args", "lines", 0, "qty"), "25"),
    "inbox_email": ((0, "action_request", "args", "subject"), "Kiln delivery date"),
    "middleware_two_actions": (("action_requests", 0, "args", "gib"), "300"),
    "japanese_edit_text": (("本文",), "明日は設備点検のため、午後四時に閉店します。🙇"),
    "field_confidence_crops": (("fields", "total", "value"), "1,234.50"),
    "list_of_records": ((1, "amount"), "200"),
}

# The verdict and notes for each action, where an edit treats the actions of a batch differently.
EDIT_ACTIONS = {"middleware_two_actions": [("edit", ""), ("reject", "Keep the snapshots.")]}

REJECT_NOTES = {
    "nested_args_action": "Do not order this month.",
    "middleware_two_actions": "Wait for the audit.",
    "arabic_rtl": "المبلغ غير صحيح",
}

ANSWERS = {
    "inbox_email": "Ask about the 15th too.",
    "inbox_respond_only": "Open until noon.",
    "long_markdown_plan": "Move the archives last.",
    "options_objects": CASES["options_objects"]["value"]["options"][1],
    "free_text_question": "Bay 4, behind the cold store.",
}
