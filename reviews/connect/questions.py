"""The project's `interrupt()` calls that need a format. They are shown, and a format is never guessed."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent

from reviews.config import keys
from reviews.config.schema import GraphConfig
from reviews.connect.findings import Finding
from reviews.lint.sites import Site, interrupt_sites
from reviews.lint.source import UNREADABLE
from reviews.runtime.shapes import Asker, Shape

BLANK = 'format = "..."'
LONGEST_QUOTE = 14  # lines
LEGEND = """\
Choose each format by what the node does with the answer:
  "bool"      True or False              "text"     what the reviewer types
  "yes_no"    "yes" or "no"              "choice"   one of the payload's options
  "word"      "approve" or "reject"      "verdict"  an object with approved, approver, notes and payload
  { approve = VALUE, reject = VALUE }
  { function = "formats.py:answer", verdicts = ["approve", "reject"] }"""


@dataclass(frozen=True, slots=True)
class Unformatted:
    graph: str
    asker: Asker
    site: Site

    @property
    def table(self) -> str:
        return table_for(self.graph, self.asker.nodes)

    @property
    def source(self) -> str:
        asks = self.site.asks.splitlines()
        lines = asks if len(asks) <= LONGEST_QUOTE else [*asks[: LONGEST_QUOTE - 2], "    ...", asks[-1]]
        quoted = indent("\n".join((*lines, *self.site.uses)), "  | ")
        return f"{os.path.relpath(self.site.file)}:{self.site.line}\n{quoted}"

    @property
    def finding(self) -> Finding:
        place = f"{self.graph}: the interrupt() in {self.site.function}"
        if self.asker.names_inbox:
            return Finding("ok", f"{place} seems to be an Agent Inbox request, which needs no format.")
        return Finding("warn", f"{place} needs a format.", f"{self.source}\n{fill_in(self.table)}")


def table_for(graph: str, nodes: Sequence[str]) -> str:
    return f"[{keys.key('graphs', graph, *(('nodes', nodes[-1]) if nodes else ()))}]"


def fill_in(table: str) -> str:
    return f"In pausedesk.toml, fill in:\n  {table}\n  {BLANK}"


def unformatted(name: str, graph: GraphConfig, shape: Shape) -> Iterator[Unformatted]:
    actions = [action for action, rules in graph.actions.items() if rules.format]
    sites = {file: _sites(file) for file in {asker.file for asker in shape.askers}}
    seen = set()
    for asker in shape.askers:
        for site in sites[asker.file] if graph.rules(asker.nodes).format is None else ():
            is_covered = any(word in site.asks for word in ("response_schema=", *actions))
            place = (asker.file, site.line, asker.nodes[-1])
            if asker.lines[0] <= site.line <= asker.lines[1] and not is_covered and place not in seen:
                seen.add(place)
                yield Unformatted(name, asker, site)


def _sites(file: str) -> list[Site]:
    try:
        return [site for site in interrupt_sites(file) if site.kind == "interrupt"]
    except UNREADABLE:
        return []  # shipped without its source: its pauses will still say what they need
