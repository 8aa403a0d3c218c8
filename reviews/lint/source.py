"""A parsed file, and what its names refer to, as far as the text alone can tell."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

Def = ast.FunctionDef | ast.AsyncFunctionDef
Scope = Def | ast.Lambda
_NOT_ENTERED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.Constant)
UNREADABLE = (OSError, SyntaxError, ValueError, RecursionError)


def dotted(node: ast.AST) -> str:
    """`a.b(x).c[0].d` as "a.b.c.d"; empty where it does not start with a name."""
    match node:
        case ast.Name():
            return node.id
        case ast.Attribute():
            return f"{dotted(node.value)}.{node.attr}"
        case ast.Call():
            return dotted(node.func)
        case ast.Subscript() | ast.Await():
            return dotted(node.value)
    return ""


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def own_nodes(root: ast.AST) -> Iterator[ast.AST]:
    """Everything under `root` that runs with it, so not the insides of nested functions and classes."""
    stack = [*ast.iter_child_nodes(root)][::-1]
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, _NOT_ENTERED):
            stack += [*ast.iter_child_nodes(node)][::-1]


@dataclass(frozen=True)
class Function:
    source: "Source"
    node: Scope
    name: str  # With the classes and functions around it: "Agent.confirm".

    @property
    def decorators(self) -> list[ast.expr]:
        return [] if isinstance(self.node, ast.Lambda) else self.node.decorator_list

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(own_nodes(self.node))

    def calls(self, name: str, before: ast.Call) -> bool:
        found = (node for node in self.nodes if isinstance(node, ast.Call) and dotted(node) == name)
        return any(node.lineno < before.lineno for node in found)

    @cached_property
    def local_names(self) -> set[str]:
        return {
            node.arg if isinstance(node, ast.arg) else node.id
            for node in self.nodes
            if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        }


class Source:
    def __init__(self, path: Path, others: "dict[Path, Source | None] | None" = None) -> None:
        self.path = path
        self.text = decode_source(path.read_bytes())
        self.names_pause = bool(re.search(r"\binterrupt\b|\breviews\b", self.text))
        self.lines = self.text.split("\n")
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(self.text, str(path))
        self._others = {} if others is None else others
        self._modules: dict[str, Source | None] = {}
        self._imports: dict[str, str] = {}
        self._named: dict[str, Function] = {}
        self.functions: list[Function] = []
        self.assigned: dict[str, ast.expr] = {}
        self._index(self.tree, "")

    def _index(self, root: ast.AST, prefix: str) -> None:
        for node in own_nodes(root):
            match node:
                case ast.Import():
                    self._imports |= {each.asname: each.name for each in node.names if each.asname}
                    tops = [each.name.partition(".")[0] for each in node.names if not each.asname]
                    self._imports |= {top: top for top in tops}
                case ast.ImportFrom():
                    module = "." * node.level + (f"{node.module}." if node.module else "")
                    self._imports |= {each.asname or each.name: module + each.name for each in node.names}
                case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if node.value:
                    self.assigned[dotted(target)] = node.value
                case ast.ClassDef():
                    self._index(node, f"{prefix}{node.name}.")
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                    name = prefix + getattr(node, "name", "<lambda>")
                    self._named[name] = Function(self, node, name)
                    self.functions.append(self._named[name])
                    self._index(node, f"{name}.")

    def full_name(self, node: ast.AST) -> str:
        """The dotted name with its import spelled out: `dt.now` as "datetime.datetime.now"."""
        head, dot, rest = dotted(node).partition(".")
        return self._imports.get(head, head) + dot + rest

    def resolve(self, callee: ast.expr, caller: Function | None = None) -> Function | None:
        """The function that a name refers to, in this file or in one that it imports from the project."""
        name = dotted(callee)
        if caller and name in caller.local_names:
            return None
        scopes = caller.name.split(".") if caller else []
        own = re.sub(r"^(self|cls)\.", "", name)
        for depth in range(len(scopes), -1, -1):
            if found := self._named.get(".".join([*scopes[:depth], own])):
                return found
        owner, _, method = name.rpartition(".")
        if owner in self.assigned:
            name = f"{dotted(self.assigned[owner])}.{method}"
        is_imported = dotted(callee).partition(".")[0] in self._imports
        return self._named.get(name) or (self._imported(self.full_name(callee)) if is_imported else None)

    def _imported(self, name: str, hops: int = 3) -> Function | None:
        if not hops or "." not in name or name.startswith(("langgraph.", "langchain", "reviews.gate.")):
            return None
        function = name.rpartition(".")[2]
        module = name.removesuffix(function)
        if module not in self._modules:
            self._modules[module] = next(filter(None, map(self._other, self._candidates(module))), None)
        if other := self._modules[module]:
            return other._named.get(function) or other._imported(other._imports.get(function, ""), hops - 1)
        return None

    def _candidates(self, module: str) -> Iterator[Path]:
        """The project's root is unknown, so an absolute import is tried from each folder above this file."""
        level, parents = len(module) - len(module.lstrip(".")), self.path.absolute().parents
        for root in parents[level - 1 : level] if level else parents[:5]:
            folder = root.joinpath(*module.split("."))
            yield from (folder / "__init__.py", Path(f"{folder}.py"))

    def _other(self, path: Path) -> "Source | None":
        if path not in self._others:
            try:
                self._others[path] = Source(path, self._others)
            except UNREADABLE:
                self._others[path] = None
        return self._others[path]
