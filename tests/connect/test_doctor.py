"""`pausedesk doctor`, on a project with many faults and on one with none."""

import subprocess
import sys

import psycopg
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from psycopg.conninfo import make_conninfo

from console.ports import free_port
from tests.connect.conftest import write
from tests.support.pooler import pgbouncer
from tests.support.postgres import CHECKPOINTER, MIGRATED
from tests.support.processes import Site, pausedesk

GRAPHS = """\
import sys
from dataclasses import dataclass
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

class State(TypedDict):
    amount: int

@dataclass
class Context:
    tenant: str

def confirm(state):
    answer = interrupt({"amount": state["amount"]})
    return {"amount": 0} if answer == "no" else None

def one(name, node, **options):
    return StateGraph(State, **options).add_node(name, node).add_edge(START, name)

pay = one("confirm", confirm)
gated = one("send", lambda state: None).compile(interrupt_before=["send"])
outer = one("inner", lambda state: [graph.invoke(state) for graph in TEAM] and None)
TEAM = [gated]
tenanted = one("look", lambda state, store: None, context_schema=Context)
stranger = one("elsewhere", confirm)

if __name__ == "__main__":
    from langgraph.checkpoint.postgres import PostgresSaver
    with PostgresSaver.from_conn_string(sys.argv[1]) as saver:
        for name, graph in dict(pay=pay.compile(), gated=gated, stranger=stranger.compile()).items():
            graph.copy({"checkpointer": saver}).invoke({"amount": 5}, {"configurable": {"thread_id": name}})
"""
HEALTHY = '[graphs.pay]\npath = "graphs.py:pay"\nformat = "yes_no"\n'
FAULTY = """\
env = "absent.env"
[graphs.pay]
path = "graphs.py:pay"
reviewers = ["treasury"]
[graphs.pay.nodes.confirn]
format = { function = "formats.py:absent", verdicts = ["approve"] }
[graphs.gated]
path = "graphs.py:gated"
reviewers = ["brokers"]
signatures = [{ count = 3 }]
format = { function = "formats.py:two", verdicts = ["approve"] }
[graphs.outer]
path = "graphs.py:outer"
format = { function = "graphs.py:confirm", verdicts = ["approve"] }
[graphs.tenanted]
path = "graphs.py:tenanted"
[graphs.twin]
path = "graphs.py:tenanted"
[graphs.lost]
path = "lost.py:graph"
thread_prefix = "lost-"
"""
FILES = {"graphs.py": GRAPHS, "formats.py": "def two(a, b): ...", "lost.py": "import not_installed"}


def doctor(directory, config, *arguments, **variables):
    env = {f"PAUSEDESK_{name.upper()}": value for name, value in variables.items()}
    done = pausedesk("doctor", *arguments, cwd=write(directory, {**FILES, "pausedesk.toml": config}), env=env)
    print(done.stdout)
    assert done.stderr == ""
    return done.returncode, " ".join(done.stdout.split())


def test_a_sound_project_passes_before_there_are_tables_and_nothing_is_made(
    tmp_path, new_database, checkpointer_template
):
    url, mail = new_database(CHECKPOINTER), Controller(Sink(), hostname="127.0.0.1", port=free_port())
    mail.start()
    try:
        code, said = doctor(
            tmp_path, HEALTHY, "--strict", checkpoints_url=url, email_url=f"smtp://127.0.0.1:{mail.port}"
        )
    finally:
        mail.stop()

    assert (code, said.endswith("0 failures, 0 warnings.")) == (0, True)
    assert all(
        text in said
        for text in ("pay loads: 1 node, run sync", "passes its self-test", "accepts the connection")
    )
    with psycopg.connect(url) as session:
        assert session.execute("SELECT FROM pg_namespace WHERE nspname = 'pausedesk'").fetchall() == []


def test_each_fault_is_named_with_its_remedy(tmp_path, django_db_setup, new_database):
    url = new_database(MIGRATED)
    Site(tmp_path, url, {}).add_cast()
    subprocess.run([sys.executable, "graphs.py", url], cwd=write(tmp_path, FILES), check=True)

    code, said = doctor(tmp_path, FAULTY, checkpoints_url=url, email_url=f"smtp://127.0.0.1:{free_port()}")

    expected = [
        "warn env: there is no file",
        "FAIL The format function formats.py:absent does not load.",
        "FAIL The format function formats.py:two cannot be called.",
        "warn Loading graphs.py:confirm imports a graph into the site.",
        "FAIL pay has no node confirn, so [graphs.pay.nodes.confirn] is never used.",
        "Did you mean confirm?",
        "warn outer runs a graph with static breakpoints from inner",
        "warn tenanted takes a context",
        "warn tenanted takes a store",
        "warn tenanted and twin cannot be told apart",
        "FAIL lost does not load.",
        "If not_installed is a package, install it",
        "FAIL 1 pause, as in the thread pay, cannot be answered without a format. graphs.py:15 "
        '| answer = interrupt({"amount": state["amount"]}) '
        '| return {"amount": 0} if answer == "no" else None '
        'In pausedesk.toml, fill in: [graphs.pay.nodes.confirm] format = "..."',
        "warn 1 pause, as in the thread gated, at a static breakpoint of gated will not be listed.",
        "add breakpoints = true under [graphs.gated]",
        "FAIL 1 pause, as in the thread stranger, cannot be answered. No loaded graph has",
        "FAIL pay: the group treasury has no member",
        "FAIL gated: a rule needs 3 signatures, and only 2 can be given.",
        "note No worker is running.",
        "FAIL The mail server",
    ]
    assert [text for text in expected if text not in said] == []
    assert (code, said.count("cannot be told apart"), "importlib" in said) == (1, 1, False)


def test_without_a_database_the_graphs_are_still_checked(tmp_path):
    code, said = doctor(tmp_path, HEALTHY, serializer="formats.py:two")

    assert code == 1
    assert all(
        text in said for text in ("URL is not set", "serializer formats.py:two cannot be used", "pay loads")
    )


def test_a_pooler_is_fine_for_the_agents_and_not_for_our_tables(
    tmp_path, new_database, checkpointer_template
):
    with pgbouncer(new_database(CHECKPOINTER), tmp_path) as url:
        code, said = doctor(tmp_path, "", checkpoints_url=url)

    assert code == 1
    assert all(
        text in said for text in ("written, through a pooler", "to a direct connection", "pausedesk init")
    )


def test_missing_rights_come_with_the_statements_that_grant_them(
    tmp_path, new_database, checkpointer_template
):
    url = new_database(CHECKPOINTER)
    with psycopg.connect(url) as session:
        session.execute("CREATE ROLE onlooker LOGIN PASSWORD 'sample'")
        session.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO onlooker")

    code, said = doctor(tmp_path, "", checkpoints_url=make_conninfo(url, user="onlooker", password="sample"))

    assert code == 1
    assert "GRANT INSERT, UPDATE ON checkpoints" in said
    assert 'CREATE SCHEMA pausedesk AUTHORIZATION "onlooker"' in said


def test_names_that_miss_are_found_in_the_code_and_in_the_paused_threads(
    tmp_path, new_database, checkpointer_template
):
    url = new_database(CHECKPOINTER)
    subprocess.run([sys.executable, "graphs.py", url], cwd=write(tmp_path, FILES), check=True)
    rules = """\
may_differ = ["sent"]
preview = "Pay {amonut}"
signatures = [{ field = "total", above = "10", count = 2 }]
actions.wire.signatures = [{ count = 3 }]
actions.amonut = {}
"""

    _, said = doctor(tmp_path, HEALTHY + rules, checkpoints_url=url)

    expected = [
        "warn pay: its code names amount and not amonut",
        "note pay: no code that asks is seen to name wire.",
        "FAIL 1 pause, as in the thread pay, cannot be approved. This pause may be for wire",
        *("may_differ names sent", "preview names amonut", "signatures names total"),
    ]
    assert [text for text in expected if text not in said] == []
