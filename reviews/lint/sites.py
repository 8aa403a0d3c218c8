"""Where a file pauses, and how it uses the answer: what a person needs in order to choose a format."""

import ast
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from reviews.lint.calls import pausing
from reviews.lint.source import Function, Source, dotted, own_nodes


@dataclass(frozen=True)
class Site:
    file: Path
    line: int
    kind: str  # "interrupt", or "review", which needs no format.
    function: str
    node: str | None  # Where an add_node call in the same file gives the function one name.
    asks: str  # The source of the statement that pauses; of an `if` or a loop, only its head.
    uses: tuple[str, ...]  # The later lines that read the answer.


def interrupt_sites(path: Path | str) -> list[Site]:
    """In the order of the file. Raises OSError, SyntaxError or ValueError if it cannot be read as Python."""
    source = Source(Path(path))
    names = _node_names(source)
    sites = [
        _site(function, call, kind, names.get(function, set()))
        for function in source.functions
        for call in own_nodes(function.node)
        if isinstance(call, ast.Call) and (kind := pausing(call, source))
    ]
    return sorted(sites, key=lambda site: site.line)


def _site(function: Function, call: ast.Call, kind: str, names: set[str]) -> Site:
    source, nodes = function.source, list(own_nodes(function.node))
    statements = [node for node in nodes if isinstance(node, ast.stmt) and call in ast.walk(node)]
    statement = statements[-1] if statements else call
    last = (call if hasattr(statement, "body") else statement).end_lineno or call.lineno
    answers = {
        name.id
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) and call in ast.walk(node)
        for name in ast.walk(node)
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
    }
    mentions = [n for n in nodes if isinstance(n, ast.Name) and n.id in answers and n.lineno > last]
    replaced = min((n.lineno for n in mentions if isinstance(n.ctx, ast.Store)), default=len(source.lines))
    lines = sorted({n.lineno for n in mentions if isinstance(n.ctx, ast.Load) and n.lineno <= replaced})
    return Site(
        file=source.path,
        line=call.lineno,
        kind=kind,
        function=function.name,
        node=next(iter(names)) if len(names) == 1 else None,
        asks=dedent("\n".join(source.lines[statement.lineno - 1 : last])),
        uses=tuple(source.lines[line - 1].strip() for line in lines),
    )


def _node_names(source: Source) -> dict[Function, set[str]]:
    names: dict[Function, set[str]] = {}
    for caller in (None, *source.functions):
        for call in own_nodes(caller.node if caller else source.tree):
            if isinstance(call, ast.Call) and dotted(call.func).endswith(".add_node"):
                given = [*call.args, *(k.value for k in call.keywords if k.arg in ("node", "action"))][:2]
                if given and (function := _function(given[-1], source, caller)):
                    name = _text(given[0], source) if given[1:] else function.name.rpartition(".")[2]
                    names.setdefault(function, set()).update([name] if name else [])
    return names


def _function(node: ast.expr, source: Source, caller: Function | None) -> Function | None:
    if isinstance(node, ast.Lambda):
        return next(function for function in source.functions if function.node is node)
    if isinstance(node, ast.Call):
        wraps = dotted(node).endswith(("partial", "RunnableLambda")) and node.args
        return _function(node.args[0], source, caller) if wraps else None
    return source.resolve(node, caller)


def _text(node: ast.expr, source: Source) -> str | None:
    node = source.assigned.get(dotted(node), node)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
