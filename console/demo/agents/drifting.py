"""How not to do it: a model call above interrupt(). `pausedesk lint` reports this file, and no other here.

On resume the node drafts again, and would send a text that nobody saw. Pausedesk stops it, and asks again.
"""

from typing import TypedDict

from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from console.demo import records
from console.demo.agents import world


class ScriptedModel:
    """Changes its mind once in each thread, so that the second review can go through."""

    def invoke(self, complaint: str) -> str:
        calls = records.count(get_config()["configurable"]["thread_id"])
        offer = "a full refund and a 200 EUR voucher" if calls else "a 10 EUR voucher"
        return f"You wrote: “{complaint}”\n\nWe are sorry about that, and would like to offer you {offer}."


class State(TypedDict):
    to: str
    complaint: str


model = ScriptedModel()


def draft_and_send(state: State) -> None:
    reply = {"to": state["to"], "body": model.invoke(state["complaint"])}
    verdict = interrupt({"action": "send_reply", **reply})
    if verdict["approved"]:
        world.record(f"Sent a reply to {reply['to']}.", reply, verdict["approvers"])


graph = StateGraph(State).add_node(draft_and_send).add_edge(START, "draft_and_send").compile()
