"""What graph authors import. It needs no Django, and loads LangGraph only when a graph calls it."""

from reviews.gate.decision import Decision
from reviews.gate.decorator import once
from reviews.gate.effects import setup
from reviews.gate.errors import ArgumentsChanged, GateError, InDoubt, NotSetUp, Rejected, StillRunning
from reviews.gate.lock import ThreadBusy, thread_lock
from reviews.gate.reviewing import Evidence, review
from reviews.gate.scope import idempotency_key, keyed

__all__ = [
    "ArgumentsChanged",
    "Decision",
    "Evidence",
    "GateError",
    "InDoubt",
    "NotSetUp",
    "Rejected",
    "StillRunning",
    "ThreadBusy",
    "idempotency_key",
    "keyed",
    "once",
    "review",
    "setup",
    "thread_lock",
]
