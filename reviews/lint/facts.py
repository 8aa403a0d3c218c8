"""What is known at one point of a function, on at least one way of getting there."""

import ast
from dataclasses import dataclass, field

from reviews.lint.source import dotted

Place = tuple[str, ...]


@dataclass(frozen=True)
class Origin:
    """Why a value can be another on the next run."""

    kind: str
    call: str
    line: int

    def __str__(self) -> str:
        return f"{self.kind} ({self.call}, line {self.line})"


@dataclass(frozen=True)
class Done:
    """A side effect, and the branches that it sits in."""

    call: ast.Call
    branches: tuple[ast.AST, ...]
    varies: Origin | None = None  # What makes it another call each time, though it is a @once function.


@dataclass
class Facts:
    effects: dict[ast.Call, Done] = field(default_factory=dict)
    varying: dict[Place, Origin] = field(default_factory=dict)
    unordered: set[Place] = field(default_factory=set)
    looked_up: set[Place] = field(default_factory=set)
    reviewed: set[Origin] = field(default_factory=set)
    exits: dict[ast.expr, Origin] = field(default_factory=dict)  # Varying conditions of early returns.
    reachable: bool = True

    def copy(self) -> "Facts":
        return merged([self]) if self.reachable else Facts(reachable=False)

    def origin_at(self, place: Place) -> Origin | None:
        """`a["x"]` varies if `a` does, and `a` if `a["x"]` does, but `a["y"]` does not."""
        for known, origin in self.varying.items():
            if known[: len(place)] == place[: len(known)]:
                return origin
        return None

    def forget(self, place: Place) -> None:
        self.varying = {known: why for known, why in self.varying.items() if known[: len(place)] != place}
        self.unordered.discard(place)
        self.looked_up.discard(place)


def merged(ways: list[Facts]) -> Facts:
    joined = Facts(reachable=False)
    for way in ways:
        if way.reachable:
            joined.reachable = True
            joined.effects |= way.effects
            joined.varying |= way.varying
            joined.unordered |= way.unordered
            joined.looked_up |= way.looked_up
            joined.reviewed |= way.reviewed
            joined.exits |= way.exits
    return joined


def place_of(node: ast.AST) -> Place:
    """`state["a"].b` and `state.get("a").b` as ("state", "a", "b"). Empty for anything else."""
    match node:
        case ast.Name():
            return (node.id,)
        case ast.Attribute(value=inner, attr=key):
            return (*outer, key) if (outer := place_of(inner)) else ()
        case (
            ast.Subscript(value=inner, slice=ast.Constant(value=item))
            | ast.Call(func=ast.Attribute(value=inner, attr="get"), args=[ast.Constant(value=item), *_])
        ):
            return (*outer, str(item)) if (outer := place_of(inner)) else ()
    return ()


def called(call: ast.Call) -> str:
    return f"{dotted(call.func).lstrip('.')}()"
