"""The rules that depend only on the blocks around a pause: what swallows it, retries it or races it."""

import ast
from collections.abc import Iterator

from reviews.lint.findings import Rule
from reviews.lint.source import Function, dotted, own_nodes, words

Report = tuple[ast.stmt | ast.expr | ast.ExceptHandler, Rule, str]
Loop = ast.While | ast.For | ast.AsyncFor

_CATCHES_PAUSE = {"Exception", "BaseException", "GraphBubbleUp", "GraphInterrupt"}
_RETRY_WORDS = {"attempt", "attempts", "retry", "retries", "tries", "retrying"}
_RETRY_DECORATORS = {"tenacity.retry", "backoff.on_exception", "retry.retry", "retrying.retry"}
_REPLAYS = "Each resume replays every earlier round, and all that was done in it."


def around(function: Function, pause: ast.Call, what: str, *, takes_turns: bool) -> Iterator[Report]:
    """`what` names the pause in a sentence. Calls that take turns are safe to gather."""
    # An entrypoint has no edges to loop by, and its tasks are not run again.
    may_loop = "langgraph.func.entrypoint" in map(function.source.full_name, function.decorators)
    parents = {child: node for node in ast.walk(function.node) for child in ast.iter_child_nodes(node)}
    child: ast.AST = pause
    while child is not function.node:
        block = parents[child]
        if isinstance(block, ast.Try | ast.TryStar) and child in block.body:
            yield from _swallowing_try(block, function, what)
        elif isinstance(block, ast.With) and any(_suppresses(item, function) for item in block.items):
            yield block, "swallow", f"suppress() swallows the exception by which {what} pauses the graph."
        elif isinstance(block, Loop) and not may_loop and _retries(block, child, pause):
            yield block, "retry", f"This loop asks again with {what}. {_REPLAYS}"
        elif isinstance(block, ast.Call) and not takes_turns and _races(block, child, function):
            yield block, "order", f"{what} runs alongside other calls, and answers are handed out by arrival."
        child = block
    for decorator in function.decorators:
        if function.source.full_name(decorator) in _RETRY_DECORATORS and _retries_anything(decorator):
            yield decorator, "retry", f"This decorator takes the pause of {what} for a failure, and retries."


def _swallowing_try(block: ast.Try | ast.TryStar, function: Function, what: str) -> Iterator[Report]:
    handler = next((each for each in block.handlers if _catches_pause(each.type, function)), None)
    if handler and not _raises_again(handler, function):
        yield handler, "swallow", f"This except catches the exception by which {what} pauses the graph."
    for statement in block.finalbody:
        if isinstance(statement, ast.Return):
            yield statement, "swallow", f"A return in finally drops the exception by which {what} pauses."


def _catches_pause(kinds: ast.expr | None, function: Function) -> bool:
    if isinstance(kinds, ast.Tuple):
        return any(_catches_pause(each, function) for each in kinds.elts)
    return kinds is None or function.source.full_name(kinds).rpartition(".")[2] in _CATCHES_PAUSE


def _raises_again(handler: ast.ExceptHandler, function: Function) -> bool:
    for node in own_nodes(handler):
        if isinstance(node, ast.Raise) and (
            node.exc is None or dotted(node.exc) == handler.name or _catches_pause(node.exc, function)
        ):
            return node.exc is None or dotted(node.exc) != "Exception"
        if isinstance(node, ast.Call):
            helper = function.source.resolve(node.func, function)
            raises = helper and any(isinstance(each, ast.Raise) for each in own_nodes(helper.node))
            if raises or {"reraise", "raise"} & set(words(dotted(node.func))):
                return True
    return False


def _suppresses(item: ast.withitem, function: Function) -> bool:
    call = item.context_expr
    return (
        isinstance(call, ast.Call)
        and function.source.full_name(call) == "contextlib.suppress"
        and any(_catches_pause(each, function) for each in call.args)
    )


def _retries(loop: Loop, child: ast.AST, pause: ast.Call) -> bool:
    """Whether the loop repeats one question, rather than going through a list of them."""
    if child in loop.orelse or (child is not getattr(loop, "test", None) and child not in loop.body):
        return False
    called = {dotted(node).rpartition(".")[2] for node in own_nodes(loop) if isinstance(node, ast.Call)}
    if called & {"pop", "popleft", "next"} or not (isinstance(loop, ast.While) or _counts(loop.iter)):
        return False
    head = [loop.test] if isinstance(loop, ast.While) else [loop.target, loop.iter]
    names = {node.id for part in head for node in ast.walk(part) if isinstance(node, ast.Name)}
    if _RETRY_WORDS & {word for name in names for word in words(name)}:
        return True
    leaves = any(isinstance(node, ast.Break | ast.Return) for node in own_nodes(loop))
    if not isinstance(loop, ast.While):
        return names == {"_", "range"} and leaves
    return child is loop.test or isinstance(loop.test, ast.Constant) or bool(names & _answers(loop, pause))


def _counts(rounds: ast.expr) -> bool:
    return dotted(rounds).endswith(("range", "count", "Retrying"))


def _answers(loop: ast.While, pause: ast.Call) -> set[str]:
    return {
        dotted(target)
        for node in own_nodes(loop)
        if isinstance(node, ast.Assign) and pause in ast.walk(node.value)
        for target in node.targets
    }


def _races(call: ast.Call, child: ast.AST, function: Function) -> bool:
    if function.source.full_name(call.func) != "asyncio.gather":
        return False
    callees = [dotted(each) for each in call.args]
    return isinstance(child, ast.Starred) or callees.count(dotted(child)) > 1


def _retries_anything(decorator: ast.expr) -> bool:
    """With no filter on the kind of exception, or one that lets a pause in."""
    if not isinstance(decorator, ast.Call):
        return True
    filters = [*decorator.args, *(k.value for k in decorator.keywords if k.arg and "retry" in k.arg)]
    filters += [keyword.value for keyword in decorator.keywords if keyword.arg in ("exception", "exceptions")]
    return not filters or any(dotted(each) == "Exception" for each in filters)
