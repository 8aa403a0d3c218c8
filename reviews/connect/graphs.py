"""Checking the configured graphs against what a runner found on loading them."""

import difflib
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations

from reviews.config import keys
from reviews.config.schema import Config, GraphConfig
from reviews.connect.findings import Finding
from reviews.connect.questions import unformatted
from reviews.payloads.names import alike
from reviews.payloads.text import counted
from reviews.runtime.orders import Setup
from reviews.runtime.runners import Runners
from reviews.runtime.shapes import Loaded, Shape

BUILT_LATE = "For a subgraph that is built during a run, name the node that runs it."


@contextmanager
def runners_for(config: Config, url: str = "", serializer: str = "") -> Iterator[Runners]:
    """Graphs are imported only in a runner, so one that exits or hangs is a finding like any other."""
    runners = Runners(Setup(config, url, serializer, {}))
    try:
        yield runners
    finally:
        runners.close()


def check_paths(config: Config) -> Iterator[Finding]:
    if isinstance(config.env, str) and not config.env_file.is_file():
        yield Finding("warn", f"env: there is no file {config.env_file}.", "Create it, or remove the key.")
    for folder in config.import_folders:
        if not folder.is_dir():
            yield Finding("warn", f"python_path: there is no folder {folder}.", "Correct it, or remove it.")


def check_graphs(config: Config, loaded: Mapping[str, Loaded]) -> Iterator[Finding]:
    shapes = {name: found.shape for name, found in loaded.items() if found.shape}
    for name, graph in config.graphs.items():
        if shape := shapes.get(name):
            size = counted(len(shape.nodes - {"__start__"}), "node")
            yield Finding("ok", f"{name} loads: {size}, run {'async' if shape.is_async else 'sync'}.")
            yield from _unknown_nodes(name, graph, shape)
            yield from _unknown_actions(name, graph, shape)
            yield from _unrestored(name, graph, shape)
            yield from _breakpoints(name, graph, shape)
            yield from (question.finding for question in unformatted(name, graph, shape))
        else:
            yield Finding("FAIL", f"{name} does not load.", _how_to_load(loaded[name].error))
    for one, other in combinations(shapes, 2):
        if _claim_alike(config.graphs[one], config.graphs[other]) and _overlap(shapes[one], shapes[other]):
            yield Finding(
                "warn",
                f"{one} and {other} cannot be told apart, so a thread that fits both cannot be answered.",
                'Give each its own thread_prefix = "..." or metadata = { ... }, or start runs with\n'
                f'metadata={{"graph_id": {keys.string(one)}}}. Remove a graph that never pauses.',
            )


def _how_to_load(error: str) -> str:
    # Only the project's own frames say where to look.
    lines = re.sub(
        r'(?m)^  File "(?:<frozen|.*/importlib/|.*/reviews/runtime/).*\n(?:    .*\n)*', "", error
    ).rstrip()
    if missing := re.search(r"ModuleNotFoundError: No module named '([^']+)'", error):
        return (
            f"{lines}\nIf {missing[1]} is a package, install it in {sys.prefix}, beside Pausedesk.\n"
            "If it is the project's own, add the folder that holds it to python_path."
        )
    if "DJANGO_SETTINGS_MODULE" in error:
        return f'{lines}\nAt the top of pausedesk.toml, add django_settings = "yourproject.settings".'
    if "SystemExit" in error or "ended the runner" in error:
        return f'{lines}\nImporting it runs it: put what starts the program under if __name__ == "__main__".'
    return lines


def _unknown_nodes(name: str, graph: GraphConfig, shape: Shape) -> Iterator[Finding]:
    known = sorted(shape.all_nodes - {"__start__"})
    for node in graph.nodes:
        if node not in shape.all_nodes:
            close = difflib.get_close_matches(node, known, n=1)
            yield Finding(
                "FAIL",
                f"{name} has no node {node}, so [{keys.key('graphs', name, 'nodes', node)}] is never used.",
                f"Did you mean {close[0]}?" if close else f"Its nodes are {', '.join(known)}. {BUILT_LATE}",
            )
        elif node in shape.quiet_nodes and graph.nodes[node].model_fields_set:
            text = f"{name}: the node {node} is not seen to pause, so its rules may never be used."
            yield Finding("note", text, "Rules go on the node that calls interrupt().")


def _unknown_actions(name: str, graph: GraphConfig, shape: Shape) -> Iterator[Finding]:
    for action in sorted(graph.actions.keys() - shape.names):
        table = f"[{keys.key('graphs', name, 'actions', action)}]"
        if close := sorted(known for known in shape.names - graph.actions.keys() if alike(action, known)):
            other = f"[{keys.key('graphs', name, 'actions', close[0])}]"
            yield Finding(
                "warn",
                f"{name}: its code names {close[0]} and not {action}, so {table} may never be used.",
                f"Correct the name. If both exist, add an empty table {other}.",
            )
        else:
            text = f"{name}: no code that asks is seen to name {action}."
            yield Finding("note", text, f"{table} is used only where a payload names it.")


def _unrestored(name: str, graph: GraphConfig, shape: Shape) -> Iterator[Finding]:
    for what, is_needed in (("context", shape.needs_context), ("store", shape.needs_store)):
        if is_needed and not graph.run_config:
            yield Finding(
                "warn",
                f"{name} takes a {what}, and checkpoints keep none: on a resume it would be None.",
                f'Have a function return {{"{what}": ...}}, and under [{keys.key("graphs", name)}] add\n'
                'run_config = "file.py:function".',
            )


def _breakpoints(name: str, graph: GraphConfig, shape: Shape) -> Iterator[Finding]:
    if shape.gate_channels and not graph.breakpoints:
        yield Finding(
            "note", f"{name} has static breakpoints, which are not reviewed.", review_breakpoints(name)
        )
    if shape.unseen_breakpoints:
        yield Finding(
            "warn",
            f"{name} runs a graph with static breakpoints from {', '.join(shape.unseen_breakpoints)}, "
            "where Pausedesk cannot see them.",
            "Call interrupt() in that graph instead, or make it a node of its own.",
        )


def review_breakpoints(name: str) -> str:
    return f"Unless the application resumes them, add breakpoints = true under [{keys.key('graphs', name)}]."


def _claim_alike(one: GraphConfig, other: GraphConfig) -> bool:
    """Whether config leaves some thread to both. A graph that claims it wins over one that does not."""
    if bool(one.thread_prefix or one.metadata) != bool(other.thread_prefix or other.metadata):
        return False
    shorter, longer = sorted((one.thread_prefix, other.thread_prefix), key=len)
    return longer.startswith(shorter) and all(other.metadata.get(k, v) == v for k, v in one.metadata.items())


def _overlap(one: Shape, other: Shape) -> bool:
    """Whether a thread of one may fit the other. It holds only the channels written so far."""
    if one.channels <= other.channels or other.channels <= one.channels:
        return True
    asking = {asker.nodes[0] for shape in (one, other) for asker in shape.askers}
    states = [{channel for channel in shape.channels if ":" not in channel} for shape in (one, other)]
    return bool(asking & one.nodes & other.nodes) and (states[0] <= states[1] or states[1] <= states[0])
