"""Reads a resume value. Anything but a whole, consistent verdict for the same action is unusable."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, StrictBool, ValidationError

from reviews.payloads.encoding import digest
from reviews.runtime.reader import plain


class Unusable(ValueError):
    """Says why a resume value decides nothing."""


class Reply(BaseModel):
    verdict: Literal["approve", "edit", "reject"]
    action: str
    approved: StrictBool | None = None
    edited: StrictBool = False
    payload: Any = None
    approver: str | None = None
    approvers: tuple[str, ...] = ()
    notes: str | None = None
    verdict_id: str | None = None
    decided_at: datetime | None = None


def read_reply(value: object, action: str) -> Reply:
    if not isinstance(value, dict):
        raise Unusable("it is not a verdict object")
    try:
        reply = Reply.model_validate(value)
    except ValidationError as error:
        raise Unusable(problems(error)) from None
    approves = reply.verdict != "reject"
    if reply.action != action:
        raise Unusable("it is for another action")
    if reply.approved not in (None, approves):
        raise Unusable("its verdict and its approved flag disagree")
    if approves and "payload" not in value:
        raise Unusable("it does not carry the payload that was reviewed")
    if approves and reply.edited:
        reply.verdict = "edit"
    if reply.approver and not reply.approvers:
        reply.approvers = (reply.approver,)
    return reply


def problems(error: ValidationError) -> str:
    found = [(".".join(map(str, each["loc"])), each["msg"]) for each in error.errors()[:5]]
    return "; ".join(f"{where}: {what}" if where else what for where, what in found)


def alike(one: object, other: object) -> bool:
    """Whether a reviewer would be shown the same for both. Unlike ==, this tells 1 from True and 1.0."""
    return digest(plain(one)) == digest(plain(other))


def is_about(value: object, action: str, payload: object) -> bool:
    """Whether a resume value names this very action and payload."""
    return (
        isinstance(value, dict)
        and value.get("action") == action
        and "payload" in value
        and alike(value["payload"], payload)
    )
