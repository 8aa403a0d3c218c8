"""A rule in the config is never dropped because of how something is named."""

import pytest

from reviews.models import Pause
from reviews.workflow.errors import Refused
from tests.support.desk import WIRE

LARGE = WIRE | {"amount": "50000"}
TWO = {"signatures": [{"count": 2}]}
ABOVE = {"signatures": [{"field": "amount", "above": "10000", "count": 2}]}
CALL = {"name": "wire_transfer", "args": {"amount": 50000}}


def start(team, payload, **keys):
    team.configure("builder", **keys)
    return team.pause("builder", {"payload": payload})


@pytest.mark.parametrize("table", ["wire_tranfser", "wireTransfer"])
def test_a_mistyped_action_holds_the_pause_until_the_name_is_mended(team, table):
    pause = start(team, LARGE, actions={table: ABOVE})

    with pytest.raises(Refused, match=r"rename that table to \[graphs.builder.actions.wire_transfer\]"):
        team.decide(pause)
    team.configure("builder", actions={"wire_transfer": ABOVE})
    (pause,) = team.pending()
    assert (pause.problem, team.decide(pause).is_final) == ("", False)


def test_a_held_pause_can_be_rejected_unless_its_format_is_in_doubt(team):
    assert team.carry_out(start(team, LARGE, actions={"wire_tranfser": TWO}), "reject") == [False]
    assert start(team, LARGE, actions={"wire_tranfser": {"format": "yes_no"}}).offers == []


@pytest.mark.parametrize(
    "payload",
    [
        {"type": "wire_transfer", "sum": 50000},
        {"action": "approve_call", "tool": "wire_transfer"},
        {"request": {"pending": CALL}},
        [LARGE],
        {"amount": 50000},
        "Send 50000 to Sample Supplies?",
    ],
)
def test_a_payload_that_names_its_action_oddly_or_not_at_all_needs_the_rule_on_its_node(team, payload):
    pause = start(team, payload, actions={"wire_transfer": ABOVE})

    assert (pause.offers, "set signatures under [graphs.builder.nodes." in pause.problem) == (
        ["reject"],
        True,
    )
    team.configure("builder", nodes={pause.node: ABOVE})
    (pause,) = team.pending()
    assert (pause.problem, pause.signatures_needed) == ("", 2)


def test_a_signature_rule_on_a_node_that_does_not_exist_holds_the_graphs_pauses(team):
    pause = start(team, LARGE, nodes={"renamed": TWO})

    assert (pause.offers, "This graph has no node renamed" in pause.problem) == (["reject"], True)


def test_signatures_on_the_node_that_acts_hold_the_pause_of_the_node_that_asks(team):
    for graph in ("batched", "per_call"):
        team.configure(graph, nodes={"tools": TWO})
    before, inside = (team.pause(graph, {"messages": [("user", "1")]}) for graph in ("batched", "per_call"))

    assert (before.offers, "The node tools does not pause" in before.problem) == (["reject"], True)
    assert (inside.problem, inside.signatures_needed) == ("", 2)
    team.configure("batched", nodes={"tools": TWO, before.node: {"signatures": []}})
    assert team.pending(before.thread_id)[0].problem == ""


def test_one_mistyped_tool_holds_a_batch_of_the_middleware(team):
    team.configure("batched", actions={"pya": TWO})
    pause = team.pause("batched", {"messages": [("user", "1 2")]})

    assert (pause.offers, "[graphs.batched.actions.pay]" in pause.problem) == (["reject"], True)


@pytest.mark.parametrize(
    ("payload", "keys"),
    [
        ({"action": "send_sms", "amount": 5}, {"actions": {"send_email": TWO}}),
        (LARGE, {"actions": {"wire_transfers": TWO, "wire_transfer": {}}}),
        (LARGE, {"actions": {"wire_tranfser": {"button": "Wire it", "bulk_approve": True}}}),
        ({"action": "send_email", "subject": "Wire transfer"}, {"actions": {"wire_transfer": TWO}}),
        ("Which bay?", {"actions": {"wire_transfer": TWO}, "format": "text"}),
        ("Go on?", {"actions": {"wire_transfer": {"expire_after": "1h"}}}),
    ],
)
def test_other_pauses_are_left_alone(team, payload, keys):
    assert start(team, payload, **keys).problem == ""


CODE = """\
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt

@tool
def wire(total: int):
    "Wire."
    return interrupt(f"Send {total}?")

def card(state):
    interrupt({"action": "lock_card" if state["messages"][0].text == "lock" else "block_card"})

def chat(state):
    interrupt("Go on?")

graph = StateGraph(MessagesState).add_node(card).add_node(chat).add_node("tools", ToolNode([wire]))
graph.add_conditional_edges(START, lambda state: state["messages"][0].name)
"""
CONFIG = '[graphs.bank]\npath = "bank_of_slips.py:graph"\nformat = "bool"\n'


@pytest.fixture
def bank(make_desk, tmp_path_factory, monkeypatch):
    root = tmp_path_factory.getbasetemp() / "bank"
    root.mkdir(exist_ok=True)
    (root / "bank_of_slips.py").write_text(CODE)
    monkeypatch.syspath_prepend(root)
    return lambda more: make_desk(CONFIG + more, root)


def problem(desk, node, **options):
    calls = [{"name": "wire", "args": {"total": 50000}, "id": "1"}]
    message = {"role": "assistant", "name": node, "content": "lock", "tool_calls": calls}
    return desk.pause("bank", {"messages": [message]}, **options).problem


def test_the_graphs_own_code_tells_which_names_are_real(bank):
    desk = bank("actions.block_card.signatures = [{ count = 2 }]")
    assert (problem(desk, "card"), problem(desk, "chat")) == ("", "")

    desk.configure("bank", nodes={"card": TWO})
    assert problem(desk, "chat") == ""

    desk.configure("bank", actions={"wire": TWO})
    assert "This pause may be for wire, but its payload names no action" in problem(desk, "tools")


@pytest.mark.parametrize(
    "claim", ['thread_prefix = "pya-"', 'thread_prefix = "PAY_"', 'metadata = { Team = "7" }']
)
def test_a_slip_in_a_claim_does_not_leave_the_thread_to_a_graph_that_looks_the_same(bank, claim):
    desk = bank(CONFIG.replace("graphs.bank", "graphs.payments") + claim)

    said = problem(desk, "chat", thread_id="pay-1", metadata={"team": 7})
    assert "fits the graph payments, but not its thread_prefix or metadata" in said
    assert problem(desk, "chat", thread_id="payroll-1", metadata={"team": 8}) == ""
    assert Pause.objects.get(thread_id="payroll-1").graph == "bank"
