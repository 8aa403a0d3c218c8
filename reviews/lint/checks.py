"""The rules that depend on what ran before a pause. Helpers are followed into their own bodies."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from reviews.lint import calls
from reviews.lint.blocks import Report, around
from reviews.lint.calls import Pausing
from reviews.lint.facts import Done, Origin, called, place_of
from reviews.lint.flow import Flow
from reviews.lint.source import Function, dotted, own_nodes

_HELPER_DEPTH = 4


@dataclass(frozen=True)
class Summary:
    """What calling a function amounts to."""

    pauses: Pausing | None = None
    acts: bool = False
    returns: Origin | None = None


def may_pause(function: Function, depth: int = 0) -> bool:
    """A quick look, which spares nearly every function the full check."""
    source = function.source
    for call in (node for node in function.nodes if isinstance(node, ast.Call)):
        if source.names_pause and calls.pausing(call, source):
            return True
        for name in (_tool_or_function(call), *call.args[:1]) if depth < _HELPER_DEPTH else ():
            callee = source.resolve(name, function)
            if not callee or not callee.source.names_pause or callee == function:
                continue
            if calls.asks_approval(callee) or may_pause(callee, depth + 1):
                return True
    return False


def _tool_or_function(call: ast.Call) -> ast.expr:
    match call.func:
        case ast.Attribute(value=tool, attr="invoke" | "ainvoke"):
            return tool
    return call.func


def _reads_payload(nodes: Iterable[ast.AST]) -> bool:
    return any(isinstance(node, ast.Attribute) and node.attr == "payload" for node in nodes)


def _repeat(done: Done, what: str) -> Report:
    name = called(done.call)
    if done.varies:
        return (
            done.call,
            "drift",
            f"{name} is given {done.varies} before {what}, so @once sees a new call on each resume.",
        )
    return done.call, "effect", f"{name} runs before {what}, so it runs again on each resume."


class Check(Flow):
    def __init__(self, function: Function, summaries: dict[Function, Summary], depth: int = 0) -> None:
        super().__init__(function)
        self.reports: list[tuple[Report, ast.expr]] = []
        self._summaries, self._depth = summaries, depth
        self._pauses: dict[ast.Call, Pausing] = {}
        self._acts = False
        self.walk()

    def on_call(self, call: ast.Call, given: Origin | None) -> Origin | None:
        source = self.function.source
        if kind := calls.pausing(call, source):
            # Only review()'s payload comes back as it was reviewed.
            self._pause(call, kind, self._peek(call.args[1]) if kind == "review" and call.args[1:] else given)
            return None
        if calls.is_wrapped(call, source):
            return None
        if source.full_name(call.func) == "reviews.gate.keyed":
            self._keyed_by(call, given)
        callee = source.resolve(_tool_or_function(call), self.function)
        if callee and calls.is_recorded(callee):
            if calls.asks_approval(callee):
                self._pause(call, "approval", given, takes_turns=True)
            elif calls.is_keyed_by_arguments(callee):
                self._check_draft(call, given)
                self._keyed_by(call, given)
            elif kind := self._summary(callee).pauses:  # A @task, which has answers of its own.
                self._pause(call, kind, given, takes_turns=True)
            return None
        summary = self._summary(callee) if callee else Summary()
        if summary.pauses:
            self._pause(call, summary.pauses, given)
        if summary.acts or (not summary.pauses and calls.is_effect(call, self.function, callee)):
            self._effect(call, given)
        if summary.pauses:
            return None
        self._check_pool(call)
        if what := calls.varying(call, source) or (summary.returns and summary.returns.kind):
            origin = Origin(what, called(call), call.lineno)
            if dotted(call.func).endswith("shuffle") and call.args and (place := place_of(call.args[0])):
                self.facts.varying[place] = origin
            return origin
        return given

    def on_return(self, statement: ast.Return, given: Origin | None) -> None:
        if statement.value and given in self.facts.reviewed and not _reads_payload(self.function.nodes):
            reason = f"This returns {given}, made anew on resume, rather than the reviewed payload."
            self.reports.append(((statement.value, "drift", reason), statement.value))

    def _summary(self, function: Function) -> Summary:
        if function not in self._summaries and self._depth < _HELPER_DEPTH:
            self._summaries[function] = Summary()  # Ends recursion.
            inner = Check(function, self._summaries, self._depth + 1)
            pauses = next(iter(inner._pauses.values()), None)
            self._summaries[function] = Summary(pauses, inner._acts, inner.returns)
        return self._summaries.get(function, Summary())

    def _check_draft(self, call: ast.Call, given: Origin | None) -> None:
        # A node that acts on the payload elsewhere may still mention its draft, as in a rejection's notice.
        acts_elsewhere = _reads_payload(self.function.nodes) and not _reads_payload(ast.walk(call))
        if given in self.facts.reviewed and not acts_elsewhere:
            reason = f"{called(call)} uses {given}, made anew on resume, rather than the reviewed payload."
            self.reports.append(((call, "drift", reason), call))

    def _keyed_by(self, call: ast.Call, given: Origin | None) -> None:
        if given:
            self.facts.effects[call] = Done(call, tuple(branch.node for branch in self.branches), given)

    def _effect(self, call: ast.Call, given: Origin | None) -> None:
        self._check_draft(call, given)
        # A look at the outside world first is how an author makes an effect safe to repeat.
        if any(branch.looks_up for branch in self.branches) and not self._pauses:
            return
        self.facts.effects[call] = Done(call, tuple(branch.node for branch in self.branches))
        self._acts = self._acts or not self._returns_early(call)

    def _returns_early(self, call: ast.Call) -> bool:
        """As a helper does that checks whether its work is done already."""
        return not self._pauses and any(
            isinstance(node, ast.Return) and (node.end_lineno or 0) < call.lineno
            for node in own_nodes(self.function.node)
        )

    def _pause(
        self, call: ast.Call, kind: Pausing, given: Origin | None, *, takes_turns: bool = False
    ) -> None:
        what = f"{called(call)} on line {call.lineno}"
        reports = [*self._repeated(what), *self._varying(call, kind, given, what)]
        if call not in self._pauses:
            reports += around(self.function, call, what, takes_turns=takes_turns)
        self._pauses[call] = kind
        self.reports += [(report, call) for report in reports]

    def _repeated(self, what: str) -> list[Report]:
        here = {branch.node for branch in self.branches}
        return [
            _repeat(done, what)
            for done in self.facts.effects.values()
            # Where each has a condition of its own, the two may exclude each other.
            if here <= set(done.branches) or set(done.branches) <= here or self._share_loop(done)
        ]

    def _share_loop(self, done: Done) -> bool:
        return any(isinstance(each.node, ast.For) and each.node in done.branches for each in self.branches)

    def _varying(self, call: ast.Call, kind: Pausing, given: Origin | None, what: str) -> list[Report]:
        if given and kind == "review":
            self.facts.reviewed.add(given)
        elif given:
            ends = "the call is refused" if kind == "approval" else "what runs is not what was reviewed"
            return [(call, "drift", f"{called(call)} is given {given}, made anew on resume, so {ends}.")]
        for branch in self.branches:
            if branch.unordered:
                reason = f"The order of this loop can differ on resume, so {what} can get another's answer."
                return [(branch.head, "order", reason)]
        conditions = {branch.head: branch.origin for branch in self.branches if branch.origin}
        for test, origin in (conditions | self.facts.exits).items():
            return [
                (test, "order", f"Whether {what} is reached depends on {origin}, so a resume can skip it.")
            ]
        return []

    def _check_pool(self, call: ast.Call) -> None:
        owner, _, method = dotted(call.func).rpartition(".")
        many = method == "map" or (method == "submit" and self.branches)
        if many and call.args and any(word in owner.lower() for word in ("pool", "executor")):
            helper = self.function.source.resolve(call.args[0], self.function)
            if helper and self._summary(helper).pauses:
                reason = f"{helper.name}() pauses in several threads, and answers are handed out by arrival."
                self.reports.append(((call, "order", reason), call))
