"""Projects as they are really laid out, and graphs that will not load. One runner loads them all."""

import pytest

from reviews.connect.graphs import runners_for
from tests.connect.conftest import write
from tests.support.desk import parse_config


def graph(imports, node="step"):
    """A graph whose one node is named by what it imported, so the shape tells which module it got."""
    return (
        f"from langgraph.graph import START, StateGraph\n{imports}\n"
        f"graph = StateGraph(dict).add_node({node}, lambda state: None).add_edge(START, {node})\n"
    )


FILES = {
    "src/planner/__init__.py": "from planner.graph import graph\n",
    "src/planner/names.py": "step = 'src layout'",
    "src/planner/graph.py": graph("from planner.names import step"),
    "src/media/names.py": "step = 'through src'",
    "src/media/flows/__init__.py": "",
    "src/media/flows/build.py": graph("from src.media.names import step"),
    "teams/shared.py": "step = 'two dots'",
    "teams/billing/__init__.py": "",
    "teams/billing/graph.py": graph("from ..shared import step"),
    "loose/names.py": "step = 'no init file'",
    "loose/graph.py": graph("from .names import step"),
    "01-first.lesson/helpers.py": "step = 'sibling'",
    "01-first.lesson/agent.py": graph("from helpers import step"),
    "02-second/helpers.py": "step = 'the other sibling'",
    "02-second/agent.py": graph("from helpers import step"),
    "libs/vendored/common.py": "step = 'python_path'",
    "email.py.d/json.py": graph("from common import step"),
    "twins/once.py": graph("import sys; step = f'run {len(sys.argv.append(0) or sys.argv) - 1} time'"),
    "twins/again.py": graph("import twins.once; from once import step"),
    "mapped.py": graph("import os; step = os.environ['SHOP_MODE']"),
    ".env": "LANGGRAPH_STRICT_MSGPACK=true\nSHOP_MODE=from the file",
    "strict.py": graph(
        "from langgraph._internal._serde import STRICT_MSGPACK_ENABLED as on", "f'strict {on}'"
    ),
    "missing_import.py": "import a_package_that_is_not_installed",
    "broken.py": "def (",
    "exits.py": "import sys; sys.exit(3)",
    "kills.py": "import os; os._exit(3)",
    "prompts.py": "input()",
    "odd.py": "number = 5\ndef needs(model, tools): ...\ndef nothing(): ...",
}
LOADS = {
    "./src/planner/graph.py:graph": "src layout",
    "planner:graph": "src layout",
    "src\\planner\\graph.py:graph": "src layout",
    "src/media/flows/build.py:graph": "through src",
    "teams/billing/graph.py:graph": "two dots",
    "loose/graph.py:graph": "no init file",
    "01-first.lesson/agent.py:graph": "sibling",
    "email.py.d/json.py:graph": "python_path",
    "twins/once.py:graph": "run 1 time",
    "twins/again.py:graph": "run 1 time",
    "mapped.py:graph": "from the table",
    "strict.py:graph": "strict True",
}
FAILS = {
    "kills.py:graph": "Importing it ended the runner",
    "02-second/agent.py:graph": "It imports helpers, which is in both",
    "missing_import.py:graph": "No module named 'a_package_that_is_not_installed'",
    "broken.py:graph": "SyntaxError",
    "exits.py:graph": "SystemExit: 3",
    "prompts.py:graph": "EOFError",
    "absent.py:graph": "There is no file",
    "loose/graph:graph": 'Write it as "file.py:name"',
    "odd.py:graph": "odd.py has nothing named graph",
    "odd.py:number": "It gives a value of type int, not a graph",
    "odd.py:nothing": "It gives a value of type NoneType",
    "odd.py:needs": "Its function needs model, tools",
}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("layouts"), FILES)
    text = "python_path = ['libs/vendored']\nenv = { SHOP_MODE = 'from the table' }\n"
    text += "".join(
        f"[graphs.'{path}']\npath = '{path}'\n" for path in ("kills.py:graph", *LOADS, *list(FAILS)[1:])
    )
    with runners_for(parse_config(text, root)) as runners:
        return runners.current().loaded


@pytest.mark.parametrize("path", LOADS)
def test_a_graph_gets_the_modules_that_its_project_means(loaded, path):
    assert loaded[path].error == ""
    assert loaded[path].shape.nodes == {"__start__", LOADS[path]}


@pytest.mark.parametrize("path", FAILS)
def test_a_graph_that_will_not_load_says_why(loaded, path):
    assert loaded[path].shape is None
    assert FAILS[path] in loaded[path].error
