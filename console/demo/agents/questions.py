"""Two graphs that ask for an answer and not for a yes: the `choice` and `text` formats."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from console.demo.agents import world

CARRIERS = {
    "express": "Oxmere Express: tomorrow, 412.00 EUR",
    "standard": "Brindlow Road: three days, 236.00 EUR",
    "rail": "Fennick Rail: six days, 171.50 EUR",
}


class Shipment(TypedDict):
    destination: str
    weight_kg: int


class Application(TypedDict):
    client: str


def book_carrier(state: Shipment) -> None:
    question = f"Which carrier should take the pallet to {state['destination']}?"
    options = [{"label": label, "value": value} for value, label in CARRIERS.items()]
    carrier = interrupt({"question": question, "weight_kg": state["weight_kg"], "options": options})
    world.record(f"Booked {CARRIERS[carrier]}.", {**state, "carrier": carrier})


def ask_for_name(state: Application) -> None:
    client = state["client"]
    found = {"on_the_application": client, "in_the_register": f"{client} Holdings Ltd"}
    name = interrupt({"question": f"Which legal name should the policy for {client} carry?", **found})
    world.record(f"Opened a policy for {name}.", {"legal_name": name})


logistics = StateGraph(Shipment).add_node(book_carrier).add_edge(START, "book_carrier").compile()
onboarding = StateGraph(Application).add_node(ask_for_name).add_edge(START, "ask_for_name").compile()
