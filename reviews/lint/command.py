"""`pausedesk lint`: finds the files, applies the opt-outs and prints."""

import argparse
import ast
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from reviews.lint.checks import Check, Summary, may_pause
from reviews.lint.findings import Finding
from reviews.lint.source import UNREADABLE, Function, Source
from reviews.payloads.text import counted

_MAY_PAUSE = re.compile(rb"interrupt\b|langgraph|reviews")
_OPT_OUT = re.compile(r"#.*\bpausedesk:\s*ignore(?:\s*\[([^\]]*)\])?", re.I)
_NOT_THE_PROJECT = {"node_modules", "site-packages", "__pycache__"}


def main(paths: list[str]) -> int:
    """Print the findings. Returns 0 if there are none, 1 if there are, and 2 if a path could not be read."""
    parser = argparse.ArgumentParser(
        "pausedesk lint", description="Find unsafe placement around interrupt()."
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a Python file or a folder; by default, .")
    paths = parser.parse_args(paths).paths or ["."]
    files = list(dict.fromkeys(file for path in paths for file in python_files(Path(path))))
    if not files:
        print(f"No Python files in {', '.join(paths)}.", file=sys.stderr)
        return 2
    imported: dict[Path, Source | None] = {}
    found = unread = 0
    for file in files:
        try:
            findings = lint_file(file, imported)
        except UNREADABLE as error:
            line = f":{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
            why = getattr(error, "strerror", None) or getattr(error, "msg", error)
            print(f"{file}{line}: not checked: {why}", file=sys.stderr)
            unread += 1
            continue
        found += len(findings)
        for finding in findings:
            print(finding)
    print(f"{counted(found, 'finding')} in {counted(len(files) - unread, 'file')}.")
    if found:
        print("To accept one, end its line with `# pausedesk: ignore[rule]`.")
    return 2 if unread else int(found > 0)


def python_files(path: Path) -> Iterator[Path]:
    """The path itself, or the Python files under it, without hidden folders and virtual environments."""
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if _is_project(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))


def _is_project(folder: Path) -> bool:
    return not (
        folder.name.startswith(".") or folder.name in _NOT_THE_PROJECT or (folder / "pyvenv.cfg").exists()
    )


def lint_file(path: Path, imported: dict[Path, Source | None] | None = None) -> list[Finding]:
    if not _MAY_PAUSE.search(path.read_bytes()):
        return []
    source = Source(path, imported)
    summaries: dict[Function, Summary] = {}
    findings: dict[tuple[int, str], Finding] = {}
    for function in filter(may_pause, source.functions):
        for (node, rule, reason), pause in Check(function, summaries).reports:
            if not (_opts_out(source, node, rule) or _opts_out(source, pause, rule)):
                findings.setdefault((node.lineno, rule), Finding(path, node.lineno, rule, reason))
    return sorted(findings.values())


def _opts_out(source: Source, node: ast.stmt | ast.expr | ast.ExceptHandler, rule: str) -> bool:
    # A formatter moves the comment to the last line of a long call.
    last = node.end_lineno if isinstance(node, ast.expr) else node.lineno
    marks = filter(None, map(_OPT_OUT.search, source.lines[node.lineno - 1 : last]))
    return any(mark[1] is None or rule in re.findall(r"\w+", mark[1].lower()) for mark in marks)
