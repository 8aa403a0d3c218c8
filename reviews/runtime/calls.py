"""Waits for a functional-API task that the application is still running, which a resume would start again.

An entrypoint's question is stored at once, and a task that it started beforehand has no row until it ends.
Only the replay of the entrypoint shows that there is such a task.
"""

import time
from typing import Any

from langchain_core.runnables import RunnableLambda

from reviews.runtime.guard import Guard
from reviews.runtime.steps import RETURN

LOOK_AGAIN = 0.1  # seconds


def await_if_started(guard: Guard, loop: Any, caller_id: str, call: Any) -> None:
    """Have this call take the result of its first start, if that has stored none yet."""
    # A subgraph's question reaches the root only after its tasks have ended.
    if loop.is_nested or not guard.is_replaying(caller_id):
        return
    if any(write[0] == call.id for write in loop.checkpoint_pending_writes):
        return
    saver, place, work = loop.checkpointer, loop.checkpoint_config, call.proc

    def wait(_: Any) -> Any:
        """The graph's timeout ends this: the saver then raises."""
        while not (stored := {c: v for id, c, v in saver.get_tuple(place).pending_writes if id == call.id}):
            time.sleep(LOOK_AGAIN)
        if RETURN not in stored:  # It raised, was cancelled or asks, and any resume runs such a task.
            return work
        call.writes.append((RETURN, stored[RETURN]))
        guard.awaited.add(call.id)
        return stored[RETURN]

    object.__setattr__(call, "proc", RunnableLambda(wait))
