"""A long text to publish, with a description in Markdown."""

from datetime import date
from typing import TypedDict

from langgraph.graph import START, StateGraph

from console.demo.agents import world
from reviews.gate import review

BRIEF = """\
This goes to **all 1,240 clients** with cargo cover. Against last year's notice:

| Cover | Excess now | New excess |
|---|---|---|
| Road | 500 EUR | 500 EUR |
| Sea | 750 EUR | **900 EUR** |
| Air | 500 EUR | **400 EUR** |

Please check that:

1. the date leaves the 30 days of notice that the terms promise;
2. the figures match the insurer's letter.
"""
NOTICE = """\
# Changes to your cargo cover

From {effective:%d %B %Y}, three things change. You need to do nothing to stay covered.

## The excess

| Cover | Excess now | New excess |
|---|---|---|
| Road | 500 EUR | 500 EUR |
| Sea | 750 EUR | 900 EUR |
| Air | 500 EUR | 400 EUR |

A shipment that leaves before that day keeps today's excess, even if it arrives later.

## Storage on the way

Goods are now covered for **60 days** in a warehouse between two legs of a journey, up from 30. Tell us if a
shipment will stand for longer, and we will quote for the difference.

## Making a claim

1. Note the damage on the delivery slip before you sign it.
2. Photograph the goods and their packing.
3. Write to claims@example.com within **seven days**.

> Keep damaged goods until the surveyor has released them.

## If you would rather leave

You can cancel without a fee until the changes begin. We refund the premium for each whole month that is left.
"""


class State(TypedDict):
    effective: date


def publish(state: State) -> None:
    notice = {"title": "Changes to your cargo cover", "text": NOTICE.format_map(state)}
    preview = "The notice “{title}” will be published."
    if decision := review("publish_notice", notice, preview=preview, description=BRIEF):
        world.record(f"Published “{decision.payload['title']}”.", decision.payload, decision.approvers)


graph = StateGraph(State).add_node(publish).add_edge(START, "publish").compile()
