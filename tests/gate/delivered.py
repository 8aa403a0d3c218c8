"""Graphs built with the kit, for a runner to import."""

from uuid import uuid4

from langchain_core.tools import tool
from langgraph.graph import MessagesState
from langgraph.prebuilt import ToolNode

from reviews.gate import Rejected, once, review
from tests.gate.graphs import graph_of
from tests.support.graphs import cue, note, point


def draft_and_send(state):
    draft = {"to": "dana@example.com", "body": f"Draft {uuid4()}"}
    note("draft", draft)
    if decision := review("send_email", draft):
        note("effect", [decision.payload, decision.approver])


@once
def transfer(payee, amount):
    note("effect", [payee, amount])


@tool
def wire(payee: str, amount: int) -> str:
    """Pay someone."""
    transfer(**review("wire", {"payee": payee, "amount": amount}).payload)
    return "paid"


@once(approval=True)
def pay(amount, payee):
    note("effect", [amount, payee])


def pay_supplier(state):
    try:
        pay(*cue("arguments", (state["amount"], state["payee"])))
    except Rejected as rejection:
        note("rejected", rejection.notes)
    point("after-paying")


redrafting, paying = graph_of(draft_and_send), graph_of(pay_supplier)
tools = graph_of(ToolNode([wire]), state=MessagesState)
