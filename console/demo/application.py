"""The sample team's application: it starts runs and leaves them paused. `launcher` gives it orders."""

import asyncio
import itertools
import sys
from datetime import timedelta
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from console.demo import records, samples
from console.demo.catalog import BATCH, BATCH_PAUSES, Work, available
from reviews import gate
from reviews.config import file
from reviews.runtime.describe import shape_of
from reviews.runtime.imports import load_object

CONFIG = file.load(None)
# For each graph, how many minutes ago its first threads paused.
FIRST_QUEUE = {
    "purchasing": (3130, 410, 95, 64),
    "outreach": (1650, 370, 148, 41, 6),
    "payments": (1400, 126, 18),
    "documents": (305, 84),
    "replies": (171, 27),
    "support": (52, 35),
    "logistics": (390, 31),
    "releases": (12,),
    "onboarding": (73,),
    "notices": (109,),
    "maintenance": (22,),
}
BACKDATE = """
    UPDATE checkpoints SET checkpoint = jsonb_set(checkpoint, '{ts}', to_jsonb(now() - %s))
    WHERE thread_id = %s
"""


def start(work: Work) -> str:
    """Run the graph on its next sample until it pauses, and return the thread's id."""
    settings, number = CONFIG.graphs[work.graph], records.count(work.graph)
    thread_id = f"{settings.thread_prefix}{work.first_number + number:04}"
    graph, given = load_object(settings.path, CONFIG), getattr(samples, work.graph)(number)
    config: RunnableConfig = {"configurable": {"thread_id": thread_id}}
    if shape_of(graph).is_async:
        asyncio.run(_invoke_async(graph, given, config))
    else:
        with PostgresSaver.from_conn_string(records.url()) as saver:
            graph.copy({"checkpointer": saver}).invoke(given, config)
    return thread_id


async def _invoke_async(graph: Any, given: object, config: RunnableConfig) -> None:
    async with AsyncPostgresSaver.from_conn_string(records.url()) as saver:
        await graph.copy({"checkpointer": saver}).ainvoke(given, config)


def seed() -> list[str]:
    with PostgresSaver.from_conn_string(records.url()) as saver:
        saver.setup()
    gate.setup()
    ages = {
        start(work): timedelta(minutes=minutes)
        for work in available(CONFIG).values()
        for minutes in FIRST_QUEUE[work.graph]
    }
    with records.connect() as connection:
        connection.cursor().executemany(BACKDATE, [(age, thread_id) for thread_id, age in ages.items()])
    return list(ages)


def batch() -> list[str]:
    threads, left, kinds = [], BATCH_PAUSES, itertools.cycle(available(CONFIG).values())
    while left:
        if (work := next(kinds)).pauses <= left:
            threads.append(start(work))
            left -= work.pauses
    return threads


def carry_out(order: str) -> list[str]:
    if order == "seed":
        return seed()
    return batch() if order == BATCH else [start(available(CONFIG)[order])]


if __name__ == "__main__":
    for line in sys.stdin:
        print(*carry_out(line.strip()), flush=True)
