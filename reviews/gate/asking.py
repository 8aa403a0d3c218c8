"""Pauses until a usable verdict arrives."""

from typing import Any

from langgraph.types import interrupt

from reviews.gate.decision import Decision
from reviews.gate.envelope import Envelope
from reviews.gate.rebuilding import rebuild
from reviews.gate.replies import Reply, Unusable, is_about, read_reply
from reviews.gate.scope import running_key
from reviews.payloads.schemas import violations
from reviews.runtime.answers import Task
from reviews.runtime.reader import plain


def ask(task: Task, envelope: Envelope, draft: Any) -> Decision[Any]:
    if running_key.get():
        raise RuntimeError(
            f"{envelope.action} cannot be reviewed inside a @once function, which must run to its end. "
            "Review it before the call, or use @once(approval=True)."
        )
    question = first = envelope.value()
    while True:  # pausedesk: ignore[retry]
        if task.tool_call_id:
            answer = task.ask(question, lambda answer: _is_for_call(answer, envelope))
        else:
            answer = interrupt(question)
        try:
            reply = read_reply(answer, envelope.action)
            _refuse_replay(task, reply)
            return _decision(reply, envelope, draft, in_tool=bool(task.tool_call_id))
        except Unusable as reason:
            # Raising would block the thread, because LangGraph keeps the answer and gives it again.
            again = f"Asked again, because the last answer could not be used: {reason}."
            question = {**first, "description": f"{again}\n\n{envelope.description or ''}".strip()}


def _is_for_call(answer: object, envelope: Envelope) -> bool:
    if isinstance(answer, dict) and "call" in answer:
        return bool(answer["call"] == envelope.call)
    return is_about(answer, envelope.action, envelope.payload)


def _refuse_replay(task: Task, reply: Reply) -> None:
    """LangGraph gives a value that was sent with no id to the node's later questions too."""
    if reply.verdict_id:
        if reply.verdict_id in task.shared.verdicts:
            raise Unusable("it has already answered an earlier question")
        task.shared.verdicts.add(reply.verdict_id)


def _decision(reply: Reply, envelope: Envelope, draft: Any, *, in_tool: bool) -> Decision[Any]:
    edited = reply.verdict == "edit"
    if edited and envelope.editable in (False, []):
        raise Unusable("this action cannot be edited")
    if edited and envelope.json_schema:
        for violation in violations(plain(reply.payload), envelope.json_schema):
            raise Unusable(str(violation).rstrip("."))
    return Decision(
        action=reply.action,
        verdict=reply.verdict,
        approvers=reply.approvers,
        notes=reply.notes or "",
        verdict_id=reply.verdict_id,
        decided_at=reply.decided_at,
        _payload=None if reply.verdict == "reject" else rebuild(reply.payload, draft, edited=edited),
        _in_tool=in_tool,
    )
