"""A wire transfer. pausedesk.toml asks for the second signature, and @once keeps it from being paid twice."""

from decimal import Decimal
from typing import TypedDict

from langgraph.graph import START, StateGraph
from pydantic import BaseModel, Field

from console.demo.agents import world
from reviews.gate import idempotency_key, once, review


class Wire(BaseModel):
    amount: Decimal = Field(gt=0)
    currency: str = "EUR"
    payee: str
    account: str
    reference: str


class State(TypedDict, total=False):
    amount: Decimal
    payee: str
    account: str
    reference: str


@once(ignore=["approvers"])
def pay(wire: Wire, approvers: tuple[str, ...]) -> None:
    details = wire.model_dump() | {"idempotency_key": idempotency_key()}
    world.record(f"Wired {wire.amount} {wire.currency} to {wire.payee}.", details, approvers)


def wire_money(state: State) -> None:
    if decision := review("wire_transfer", Wire(**state), editable=["amount", "reference"]):
        pay(decision.payload, decision.approvers)


graph = StateGraph(State).add_node(wire_money).add_edge(START, "wire_money").compile()
