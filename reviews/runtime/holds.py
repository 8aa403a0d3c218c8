"""Keeps LangGraph's loop from disposing of a question that has not had its answer.

A cache, an error handler or a subgraph that has lost its gate would each finish the task without it.
None of them has a hook, so `install` wraps the loop's own methods. They act only in a guarded run.
"""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.pregel import _retry
from langgraph.pregel._loop import PregelLoop
from langgraph.pregel._runner import PregelRunner

from reviews.runtime import calls
from reviews.runtime.guard import KEY, Guard

Method = Callable[..., Any]


@cache
def install() -> None:
    _wrap(PregelLoop, "tick", _tick)
    _wrap(PregelLoop, "accept_push", _accept_call)
    _wrap(PregelLoop, "_reapply_writes_to_succeeded_nodes", _reapply)
    _wrap(PregelLoop, "_resume_error_handlers_if_applicable", _resume_handlers)
    _wrap(PregelRunner, "_should_route_to_error_handler", _may_handle)
    _wrap(PregelRunner, "commit", _commit)
    _retry._reset_interrupt_counter = partial(_retry_in_place, _retry._reset_interrupt_counter)


def _wrap(owner: type, name: str, guarded: Method) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def method(self: Any, *args: Any) -> Any:
        config = (self if owner is PregelLoop else args[0]).config or {}
        guard = config.get("configurable", {}).get(KEY)
        return guarded(guard, original, self, *args) if guard else original(self, *args)

    setattr(owner, name, method)


def _tick(guard: Guard, original: Method, loop: Any) -> Any:
    """A subgraph that ends without its gate must be stopped before the node that called it acts."""
    if loop.checkpoint["id"] in guard.parked:
        raise GraphInterrupt  # as its breakpoint did
    goes_on = original(loop)
    if loop.status == "done" and loop.is_nested:
        namespace = loop.config["configurable"]["checkpoint_ns"]
        guard.require_answer([waiting for waiting in guard.order.waiting if namespace in waiting.namespaces])
    return goes_on


def _accept_call(guard: Guard, original: Method, loop: Any, caller: Any, *more: Any) -> Any:
    if call := original(loop, caller, *more):
        calls.await_if_started(guard, loop, caller.id, call)
    return call


def _reapply(guard: Guard, original: Method, loop: Any, tasks: dict[str, Any]) -> None:
    """A cache would hand a paused task the outcome of another thread's verdict, and keep this one's."""
    for task_id in tasks.keys() & guard.under.keys():
        object.__setattr__(tasks[task_id], "cache_key", None)
    original(loop, tasks)


def _resume_handlers(guard: Guard, original: Method, loop: Any) -> None:
    """LangGraph would run a finished error handler again on each resume of its step."""
    before = set(loop.tasks)
    original(loop)
    if handlers := {task_id: task for task_id, task in loop.tasks.items() if task_id not in before}:
        loop._reapply_writes_to_succeeded_nodes(handlers)


def _retry_in_place(original: Method, config: Any) -> Any:
    """A retry would start its subgraphs and tasks anew, where no later resume looks for their questions."""
    conf = config["configurable"]
    if (guard := conf.get(KEY)) and conf["checkpoint_ns"].rpartition(":")[2] in guard.under:
        scratchpad = conf["__pregel_scratchpad"]
        scratchpad.subgraph_counter.__init__()
        scratchpad.call_counter.__init__()
    return original(config)


def _may_handle(guard: Guard, original: Method, runner: Any, task: Any) -> bool:
    return not guard.is_unanswered(task.id) and original(runner, task)


def _commit(guard: Guard, original: Method, runner: Any, task: Any, error: BaseException | None) -> None:
    """A paused task that raised short of its answer keeps its rows, which still say what it waits for."""
    has_raised = error is not None and not isinstance(error, GraphBubbleUp)
    if (error is None or has_raised) and task.id not in guard.awaited:
        guard.has_advanced = True
    if has_raised and task.id in guard.under:
        guard.error = error
    if error is not None and (task.id in guard.untouched or (has_raised and guard.is_unanswered(task.id))):
        return
    if has_raised and task.id in guard.under and runner._should_route_to_error_handler(task):
        guard.handled = type(error).__name__
    original(runner, task, error)
