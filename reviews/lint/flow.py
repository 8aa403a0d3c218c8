"""Follows a function's statements in order, keeping track of what has happened on the way to each call."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from reviews.lint.calls import is_unordered
from reviews.lint.facts import Facts, Origin, Place, merged, place_of
from reviews.lint.source import Function, dotted

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_KEEPS_ORDER = {"list", "tuple", "enumerate", "reversed", "iter", "zip"}
_READS_ONLY = {"get", "len", "isinstance", "bool", "str", "lower", "strip"}


@dataclass(frozen=True)
class Branch:
    """A condition or a loop that the current statement is under."""

    node: ast.AST
    head: ast.expr
    origin: Origin | None
    unordered: bool = False
    looks_up: bool = False


class Flow:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.facts = Facts()
        self.branches: list[Branch] = []
        self.returns: Origin | None = None
        self._breaks: list[Facts] = []
        self._continues: list[Facts] = []
        self._set_in: dict[ast.AST | None, set[Place]] = {}

    def on_call(self, call: ast.Call, given: Origin | None) -> Origin | None:
        """Told of each call and of what varies in its arguments; answers with what varies in its result."""
        raise NotImplementedError

    def on_return(self, statement: ast.Return, given: Origin | None) -> None:
        raise NotImplementedError

    def walk(self) -> None:
        body = self.function.node.body
        if isinstance(body, list):
            self._block(body)
        else:
            self.returns = self.value(body)

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if self.facts.reachable:
                self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                pass
            case ast.Assign():
                self._assign(node.targets, node.value, self.value(node.value))
            case ast.AnnAssign(value=value) if value:
                self._assign([node.target], value, self.value(value))
            case ast.AugAssign():
                self._assign([node.target], node.value, self.value(node.value) or self.value(node.target))
            case ast.Delete():
                for place in filter(None, map(place_of, node.targets)):
                    self.facts.forget(place)
            case ast.If():
                self._if(node)
            case ast.Match():
                self._either(node.subject, [*(case.body for case in node.cases), []])
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    self.value(item.context_expr)
                self._block(node.body)
            case _:
                self._simple(node)

    def _simple(self, node: ast.stmt) -> None:
        origin = self._children(node)
        if isinstance(node, ast.Return):
            self.returns = self.returns or origin
            self.on_return(node, origin)
        elif isinstance(node, ast.Break | ast.Continue):
            (self._breaks if isinstance(node, ast.Break) else self._continues).append(self.facts)
        if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue):
            self.facts = Facts(reachable=False)

    def _assign(self, targets: list[ast.expr], value: ast.expr, origin: Origin | None) -> None:
        unordered, looked_up = self._is_unordered(value), self._looks_up(value)
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                paired = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
                for index, part in enumerate(target.elts):
                    item = value.elts[index] if isinstance(value, ast.Tuple) and paired else value
                    self._assign([part], item, self.value(item) if paired else origin)
            elif place := place_of(target):
                self._set_in.setdefault(self.branches[-1].node if self.branches else None, set()).add(place)
                self.facts.forget(place)
                self.facts.varying |= self._varying_parts(place, value, origin) if origin else {}
                self.facts.unordered |= {place} if unordered else set()
                self.facts.looked_up |= {place} if looked_up else set()

    def _varying_parts(self, place: Place, value: ast.expr, origin: Origin) -> dict[Place, Origin]:
        """Of a dict that is written out, only the entries that vary."""
        if not (isinstance(value, ast.Dict) and all(isinstance(key, ast.Constant) for key in value.keys)):
            return {place: origin}
        entries = zip(value.keys, map(self._peek, value.values), strict=True)
        return {(*place, str(ast.literal_eval(key))): why for key, why in entries if key and why}

    def _if(self, node: ast.If) -> None:
        origin = self._either(node.test, [node.body, node.orelse])
        if not isinstance(node.body[-1], ast.Return):
            return
        # A guard against an empty draft is no choice between two ways.
        if origin and not re.fullmatch(r"not \w+|\w+ is None", ast.unparse(node.test)):
            self.facts.exits[node.test] = origin
        # An effect whose own branch set the flag that is tested here leaves by this return.
        flag = place_of(node.test)
        for call, done in list(self.facts.effects.items()):
            if done.branches and flag in self._set_in.get(done.branches[-1], ()):
                del self.facts.effects[call]

    def _either(self, test: ast.expr, bodies: list[list[ast.stmt]]) -> Origin | None:
        origin, before, ends = self.value(test), self.facts, []
        for body in bodies:
            self.facts = before.copy()
            with self._under(Branch(body[0] if body else test, test, origin, looks_up=self._looks_up(test))):
                self._block(body)
            ends.append(self.facts)
        self.facts = merged(ends)
        return origin

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        head = node.test if isinstance(node, ast.While) else node.iter
        branch = Branch(node, head, self.value(head), self._is_unordered(head))
        outer = self._breaks, self._continues
        self._breaks, self._continues = [], []
        # Twice, because the end of one round is above the start of the next. Not when deep: that doubles.
        for _ in range(2 if len(self.branches) < 6 else 1):
            before = self.facts.copy()
            if not isinstance(node, ast.While):
                self._assign([node.target], ast.Constant(None), branch.origin)
            with self._under(branch):
                self._block(node.body)
            self.facts = merged([before, self.facts, *self._continues])
        breaks, (self._breaks, self._continues) = self._breaks, outer
        self._block(node.orelse)
        self.facts = merged([self.facts, *breaks])

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        before = self.facts.copy()
        self._block([*node.body, *node.orelse])
        ends = [self.facts]
        for handler in node.handlers:
            self.facts = before.copy()
            with self._under(Branch(handler, ast.Constant(None), None, looks_up=True)):
                self._block(handler.body)
            ends.append(self.facts)
        self.facts = merged(ends)
        self._block(node.finalbody)

    @contextmanager
    def _under(self, branch: Branch) -> Iterator[None]:
        self.branches.append(branch)
        yield
        self.branches.pop()

    def value(self, node: ast.AST) -> Origin | None:
        """Visit an expression in the order that it runs, and say what varies in it."""
        match node:
            case ast.Lambda():
                return None
            case ast.NamedExpr():
                origin = self.value(node.value)
                self._assign([node.target], node.value, origin)
                return origin
            case ast.IfExp():
                self._either(node.test, [[ast.Expr(node.body)], [ast.Expr(node.orelse)]])
                return self._peek(node.body) or self._peek(node.orelse)
            case ast.BoolOp(op=ast.Or(), values=[first, ast.Call() as otherwise]):
                origin = self.value(first)
                with self._under(Branch(otherwise, first, origin, looks_up=self._looks_up(first))):
                    return self.value(otherwise) or origin
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node, node.generators)
        if place := place_of(node):
            default = node.args[1:] if isinstance(node, ast.Call) else []
            return self.facts.origin_at(place) or next(filter(None, map(self.value, default)), None)
        origin = self._children(node)
        return self.on_call(node, origin) if isinstance(node, ast.Call) else origin

    def _peek(self, node: ast.expr) -> Origin | None:
        """What varies in an expression that has been visited already."""
        if isinstance(node, ast.IfExp):
            return None
        before, self.facts = self.facts, self.facts.copy()
        self.facts.effects.clear()
        origin, self.facts = self.value(node), before
        return origin

    def _children(self, node: ast.AST) -> Origin | None:
        origins = [self.value(child) for child in ast.iter_child_nodes(node)]
        origin = next(filter(None, origins), None)
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="append" | "extend" | "update")) if origin:
                self.facts.varying |= {place: origin} if (place := place_of(owner)) else {}
            case ast.Call(func=ast.Attribute(value=owner, attr="sort")):
                self.facts.unordered.discard(place_of(owner))
        return origin

    def _comprehension(self, node: Comprehension, generators: list[ast.comprehension]) -> Origin | None:
        if not generators:
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            origins = [self.value(part) for part in parts]
            return next(filter(None, origins), None)
        first = generators[0]
        branch = Branch(first, first.iter, self.value(first.iter), self._is_unordered(first.iter))
        self._assign([first.target], ast.Constant(None), branch.origin)
        with self._under(branch):
            return self._comprehension(node, generators[1:])

    def _is_unordered(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call) and dotted(node.func) in _KEEPS_ORDER:
            return any(map(self._is_unordered, node.args))
        if isinstance(node, ast.BinOp):
            return self._is_unordered(node.left) or self._is_unordered(node.right)
        source = self.function.source
        if isinstance(node, ast.Name) and node.id.isupper():  # A constant of the module.
            node = source.assigned.get(node.id, node)
        return place_of(node) in self.facts.unordered or is_unordered(node, source)

    def _looks_up(self, node: ast.expr) -> bool:
        """Whether it may consult the world outside, as a check for "already done" would."""
        for each in ast.walk(node):
            if isinstance(each, ast.Call):
                owner, _, method = dotted(each.func).rpartition(".")
                if method not in _READS_ONLY or (method == "get" and "state" not in owner):
                    return True
            if isinstance(each, ast.Compare) and isinstance(each.ops[0], ast.NotIn):
                return True
            if place_of(each) in self.facts.looked_up:
                return True
        return False
