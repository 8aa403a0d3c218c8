"""An async graph that drafts an email in one node, and sends it as reviewed in the next."""

import asyncio
from typing import TypedDict

from langgraph.graph import START, StateGraph
from pydantic import BaseModel, Field

from console.demo.agents import world
from reviews.gate import review

DRAFTS = {
    "renewal": (
        "Your cargo cover renews next month",
        "Policy {policy} renews on the first of next month. The premium goes from 1,140 to 1,185 EUR a year, "
        "and the excess stays at 500 EUR.\n\nIf your routes or volumes have changed, tell us by Friday and "
        "we will quote again.",
    ),
    "reminder": (
        "The premium for policy {policy} is overdue",
        "We have not yet received the 296.25 EUR that was due last week. Your cover continues for another "
        "14 days.\n\nIf you have already paid, please ignore this message.",
    ),
    "documents": (
        "Two documents are missing for your shipment",
        "Customs is holding your shipment until we have:\n\n1. the signed packing list\n2. the certificate "
        "of origin\n\nScans are fine. Storage is charged from Monday.",
    ),
    "claim": (
        "Your claim on policy {policy} is accepted",
        "The insurer has accepted your claim for water damage. After the excess, 3,420.00 EUR will reach "
        "your account within five working days.",
    ),
    "welcome": (
        "Your cover starts today",
        "Policy {policy} is in force from today. It covers goods by road and sea, up to 250,000 EUR a "
        "shipment.\n\nYour certificate follows by post.",
    ),
}


class Email(BaseModel):
    to: str = Field(pattern=r"^[^@\s]+@[^@\s]+$")
    subject: str = Field(min_length=1)
    body: str = Field(min_length=1)


class State(TypedDict, total=False):
    name: str
    to: str
    topic: str
    policy: str
    subject: str
    body: str


async def draft(state: State) -> State:
    subject, text = (part.format_map(state) for part in DRAFTS[state["topic"]])
    return {"subject": subject, "body": f"Dear {state['name']},\n\n{text}\n\nKind regards,\nExample Brokers"}


async def send(state: State) -> None:
    if decision := review("send_email", Email(to=state["to"], subject=state["subject"], body=state["body"])):
        email = decision.payload
        summary = f"Sent “{email.subject}” to {email.to}."
        await asyncio.to_thread(world.record, summary, email.model_dump(), decision.approvers)


graph = StateGraph(State).add_sequence([draft, send]).add_edge(START, "draft").compile()
