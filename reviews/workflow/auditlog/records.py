"""An event as exports and the API give it: the hashed fields, the content, and a summary of the verdict."""

import json
from typing import Any, Literal, TypeAlias

from reviews.models import Role, User
from reviews.payloads.diff import MISSING, changes
from reviews.payloads.values import Value, label
from reviews.workflow.audit import hashed_fields
from reviews.workflow.auditlog import rows

Record: TypeAlias = dict[str, Any]
"""One line of an export, with the keys of COLUMNS."""
State: TypeAlias = Literal["none", "kept", "erased", "withheld", "damaged"]

SUMMARY = ("verdict", "notes", "changes")
UNHASHED = (*SUMMARY, "content_state", "content", "salt", "hash")
COLUMNS = (
    *("seq", "at", "actor", "kind", "thread_id", "graph", "pause_id", "action"),
    *(*SUMMARY, "facts", "content_state", "content"),
    *("digest", "content_digest", "salt", "json_digest", "previous", "hash"),
)
_BLANK = dict.fromkeys(COLUMNS)


def sees_errors(user: User | None) -> bool:
    """A traceback can quote the graph's state, which is beyond what a reviewer was shown."""
    return user is None or user.role != Role.REVIEWER


def record(row: rows.Row, user: User | None) -> Record:
    state, content, salt = _content(row)
    if isinstance(content, dict) and content.get("error") and not sees_errors(user):
        state, content, salt = "withheld", None, ""
    shown = {"content_state": state, "content": content, "salt": salt, "hash": row.hash}
    return _BLANK | hashed_fields(row) | summary(row.facts, content) | shown


def summary(facts: Value, content: Value) -> dict[str, str]:
    """For readers of a spreadsheet. It follows from what is hashed, so verifying works it out again."""
    verdict = facts.get("verdict", "") if isinstance(facts, dict) else ""
    if isinstance(facts, dict) and facts.get("in_part"):
        verdict = f"{verdict} in part"
    if not (isinstance(content, dict) and "choice" in content):
        return {"verdict": verdict, "notes": "", "changes": ""}
    choice = content["choice"]
    notes = filter(None, [choice["notes"], *(action["notes"] for action in choice["actions"])])
    edits = changes(content["original"], choice["payload"]) if "original" in content else ()
    said = (f"{label(edit.path)}: {_shown(edit.before)} -> {_shown(edit.after)}" for edit in edits)
    return {"verdict": verdict, "notes": "\n".join(notes), "changes": " | ".join(said)}


def _shown(value: Value) -> str:
    return "(none)" if value is MISSING else json.dumps(value, ensure_ascii=False)


def _content(row: rows.Row) -> tuple[State, Value, str]:
    try:
        salted = rows.stored(row)
    except rows.Damaged:
        return "damaged", None, ""
    if salted is None:
        return "erased" if row.content_digest else "none", None, ""
    return "kept", salted.json, salted.json_salt
