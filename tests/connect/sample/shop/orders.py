"""Graphs with the application's own objects, config and storage."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, TypedDict

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.channels.delta import DeltaChannel
from langgraph.graph import END, START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import interrupt
from pydantic import BaseModel, Field, SecretStr

from .books import note
from .exports import State, around, confirm


class SecretLevel(Enum):
    LOW = "low"


class BankApiKey(SecretStr):
    pass


@dataclass
class Payee:
    name: str
    level: SecretLevel


class Order(BaseModel):
    amount: Decimal
    payee: Payee
    key: SecretStr


class Ordering(TypedDict):
    order: Order


def draft(state):
    payee = Payee("Sample Supplies", SecretLevel.LOW)
    return {"order": Order(amount=Decimal("40.10"), payee=payee, key=SecretStr("sample-key"))}


def place(state):
    order = state["order"]
    if interrupt({"action": "place_order", "order": order, "bank": BankApiKey("sample-bank")}):
        note([type(order) is Order, order.payee.level is SecretLevel.LOW, order.key.get_secret_value()])


objects = StateGraph(Ordering).add_sequence([draft, place]).add_edge(START, "draft")


class Refund(BaseModel):
    amount: int = Field(gt=0)
    reason: str = "none"


def ask_refund(state):
    refund = interrupt("How much?", response_schema=Refund)
    note([type(refund) is Refund, refund.amount, refund.reason])


async def ask_refund_async(state):
    ask_refund(state)


async def route(state):
    note("routed")
    return END


form, async_form = around(ask_refund), around(ask_refund_async)
async_router = around(confirm).add_conditional_edges("confirm", route)


class Journal(TypedDict):
    lines: Annotated[list, DeltaChannel(lambda lines, writes: [*lines, *(n for w in writes for n in w)])]


def sign(state):
    note([interrupt({"lines": state["lines"]}), state["lines"]])


journal = StateGraph(Journal).add_node("write", lambda state: {"lines": ["two"]}).add_node(sign)
journal.add_edge(START, "write").add_edge("write", "sign")
gated_journal = journal.compile(interrupt_before=["sign"])


@dataclass
class Context:
    tenant: str


class Tracer(BaseCallbackHandler):
    seen: dict[str, Any] = {}

    def on_chain_start(self, serialized, inputs, *, metadata=None, **options):
        self.seen.update(metadata or {})


def look_around(state, config, runtime):
    interrupt(state["payload"])
    note(
        {
            "configurable": {k: v for k, v in config["configurable"].items() if isinstance(v, str | int)},
            "context": runtime.context.tenant,
            "store": runtime.store.get(("rates",), "eur").value,
            "recursion_limit": config["recursion_limit"],
            "traced": dict(Tracer.seen),
        }
    )


async def look_around_async(state, config, runtime):
    look_around(state, config, runtime)


def in_context(node):
    return StateGraph(State, context_schema=Context).add_node("look", node).add_edge(START, "look")


restored, async_restored = in_context(look_around), in_context(look_around_async)


def run_config(config):
    store = InMemoryStore()
    store.put(("rates",), "eur", {"rate": 2})
    return {
        "context": {"tenant": config["configurable"]["tenant"]},
        "store": store,
        "recursion_limit": 77,
        "callbacks": [Tracer()],
        "configurable": {"bank_login": "sample-login", "checkpoint_id": "stale", "thread_id": "another"},
    }
