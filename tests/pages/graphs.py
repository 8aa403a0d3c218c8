"""Graphs that only the tests of the pages need."""

from decimal import Decimal
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel

from tests.support.graphs import chain, note


class Booking(BaseModel):
    bay: int
    price: Decimal


def book(state):
    note("received", dict(interrupt("Where should it go?", response_schema=Booking)))


form = chain(book=book)


class Chat(MessagesState):
    ledger: str


def extend(earlier, writes):
    return [*earlier, *(message for write in writes for message in write)]


class DeltaChat(TypedDict):
    messages: Annotated[list, DeltaChannel(extend)]
    ledger: str


def chatting(schema):
    def draft(state):
        return {"messages": [AIMessage("I will refund the parcel.")], "ledger": "ledger-only-value"}

    def ask(state):
        interrupt({"action": "refund"})

    builder = StateGraph(schema).add_node(draft, input_schema=schema).add_node(ask, input_schema=schema)
    return builder.add_edge(START, "draft").add_edge("draft", "ask")


chat, delta = chatting(Chat), chatting(DeltaChat)
serializer = EncryptedSerializer.from_pycryptodome_aes(key=b"sample key 16 by")
