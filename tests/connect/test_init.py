import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.config import file, keys
from reviews.config.errors import ConfigError
from reviews.connect import init
from tests.connect.conftest import write
from tests.support.processes import pausedesk

ASKING = {
    "src/desk/__init__.py": "",
    "src/desk/asking.py": """\
from langgraph.types import interrupt as ask

def sure(question):
    reply = ask(question)
    return reply == "yes"

def unused():
    ask("never reached")
""",
    "src/desk/graph.py": '''\
from django.utils.functional import SimpleLazyObject
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt

from desk import asking

@tool
def refund(amount: int):
    """Refund."""
    if interrupt({"refund": amount}):
        return "done"

TOOLS = [refund]
LAZY = SimpleLazyObject(lambda: 1 / 0)

class Clerk:
    def __call__(self, state):
        return self.check()

    def check(self):
        return interrupt("In order?")

def inbox(state):
    interrupt([{"action_request": {}, "config": {}}])

def form(state):
    interrupt("How many?", response_schema=int)

inner = StateGraph(MessagesState).add_node("sign off", lambda state: asking.sure("Send?"))
builder = StateGraph(MessagesState).add_node("model", lambda state: (TOOLS, LAZY)).add_edge(START, "model")
builder.add_node("tools", ToolNode(TOOLS)).add_node("clerk", Clerk()).add_node(inbox).add_node(form)
graph = builder.add_node("inner", inner.add_edge(START, "sign off").compile()).compile()

@task
def confirm():
    return interrupt("Go on?")

@entrypoint()
def flow(order):
    return confirm().result()
''',
    "langgraph.json": json.dumps(
        {
            "dependencies": ["."],
            "graphs": {
                "support": "./src/desk/graph.py:graph",
                "flow.v2": {"path": "./src/desk/graph.py:flow", "description": "A sample."},
                "web": "./web/agent.ts:graph",
                "lost": "./src/desk/lost.py:graph",
            },
        }
    ),
}


@pytest.fixture
def printed(tmp_path, monkeypatch, capsys):
    """The config that `init --print` makes of these files."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        write(tmp_path, {name: t if isinstance(t, str) else json.dumps(t) for name, t in files.items()})
        assert init.main(["--print", *arguments]) == 0
        return tomllib.loads(capsys.readouterr().out)

    return run


def test_init_shows_each_interrupt_that_needs_a_format_and_guesses_none(tmp_path):
    done = pausedesk("init", cwd=write(tmp_path, ASKING))

    config = file.load(tmp_path / "pausedesk.toml")
    assert {name: set(graph.nodes) for name, graph in config.graphs.items()} == {
        "support": {"tools", "clerk", "sign off"},
        "flow.v2": {"flow"},
        "lost": set(),
    }
    assert not any(
        rules.format for graph in config.graphs.values() for rules in (graph, *graph.nodes.values())
    )
    said = " ".join(done.stdout.split())
    assert (
        'src/desk/asking.py:4 | reply = ask(question) | return reply == "yes" '
        'In pausedesk.toml, fill in: [graphs.support.nodes."sign off"] format = "..."'
    ) in said
    assert "inbox seems to be an Agent Inbox request" in said
    assert "never reached" not in said
    assert "web is left out" in said
    assert ("lost does not load" in said, done.returncode, done.stderr) == (True, 1, "")


def test_init_replaces_a_file_only_when_told_to(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {**ASKING, "pausedesk.toml": "# mine"}))

    with pytest.raises(ConfigError, match=r"exists already\. Use --force"):
        init.main([])
    with pytest.raises(ConfigError, match="There is no file"):
        init.main(["--force", "absent.py:graph"])
    assert (tmp_path / "pausedesk.toml").read_text() == "# mine"

    assert init.main(["--force", "src/desk/graph.py:flow"]) == 0
    assert list(file.load(None).graphs) == ["flow"]


def test_local_dependencies_become_the_import_path(printed):
    dependencies = ["langchain_openai", ".", "./pyproject.toml", "./libs/shared", "./apps/bot", ".\\tools"]
    manifest = {"dependencies": dependencies, "graphs": {"a": "bot.graph:graph"}, "env": "./.env"}

    assert printed({"langgraph.json": manifest, "pyproject.toml": "", "apps/bot/__init__.py": ""}) == {
        "python_path": ["libs/shared", "apps", "tools"],
        "graphs": {"a": {"path": "bot.graph:graph"}},
    }


def test_paths_of_a_langgraph_json_elsewhere_are_rewritten(printed):
    manifest = {"graphs": {"a": "./src/a.py:graph"}, "env": "../config/dev.env"}

    assert printed({"backend/langgraph.json": manifest}, "backend") == {
        "env": "config/dev.env",
        "python_path": ["backend"],
        "graphs": {"a": {"path": "backend/src/a.py:graph"}},
    }


def test_variables_given_as_a_mapping_are_kept(printed):
    manifest = {"graphs": {"a": "a.py:graph"}, "env": {"MODE": 'say "hi"', "PORT": 80, "DEBUG": True}}

    assert printed({"langgraph.json": manifest})["env"] == {"MODE": 'say "hi"', "PORT": "80", "DEBUG": "true"}


def test_graphs_given_by_path_are_named_after_it(printed):
    files = {"agents/payments.py": "", "src/refunds/graph.py": ""}
    paths = ["agents/payments.py:graph", "src/refunds/graph.py:app", "shop.flows:returns", "mine=shop:graph"]

    assert list(printed(files, *paths)["graphs"]) == ["payments", "refunds", "returns", "mine"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"graphs": {"a": "a.py:graph",}}', "line 1.*no comma before"),
        ('{\n// mine\n"graphs": {}}', "line 2.*no comments"),
        ("[]", "must be an object"),
        ('{"graph": {"a": "a.py:graph"}}', "graphs must name at least one"),
        ('{"graphs": {"a b": "a.py"}}', 'graphs."a b": .*file.py:name'),
        ('{"graphs": {"a": {"description": ""}}}', "graphs.a must be"),
        ('{"graphs": {"a": "a.py:one", "a": "a.py:two"}}', "a is given twice"),
        ('{"graphs": {"a": "a.ts:graph"}}', "all JavaScript"),
        ('{"graphs": {"a": "a.py:graph"}, "env": [".env"]}', "env must be"),
        ('{"graphs": {"a": "a.py:graph"}, "dependencies": "."}', "dependencies must be a list"),
    ],
)
def test_a_refusal_names_the_file_the_key_and_the_cause(printed, text, cause):
    with pytest.raises(ConfigError, match=f"^langgraph.json: .*{cause}"):
        printed({"langgraph.json": text})


def test_with_nothing_to_go_on_init_says_what_to_name(printed):
    with pytest.raises(ConfigError, match=r"pausedesk init agents/payments\.py:graph"):
        printed({})
    with pytest.raises(ConfigError, match=r"pausedesk init backend/langgraph\.json"):
        printed({"backend/langgraph.json": ""})


@given(st.text(), st.text())
def test_any_name_and_text_are_written_as_valid_toml(name, text):
    assert tomllib.loads(f"[{keys.key('graphs', name)}]\npath = {keys.string(text)}") == {
        "graphs": {name: {"path": text}}
    }


def test_a_package_with_the_name_of_one_of_ours_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"reviews/__init__.py": "", "reviews/graph.py": ""}))

    with pytest.raises(SystemExit, match="same name as Pausedesk's own `reviews`"):
        init.main(["reviews/graph.py:graph"])
