"""The team's own process. It starts runs as it is asked on standard input, and knows nothing of Pausedesk."""

import asyncio
import pickle
import pkgutil
import sys
import traceback

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import StateGraph


def start(name, url, input, config, is_async, serde, options):
    graph = pkgutil.resolve_name(name)
    graph = graph.compile() if isinstance(graph, StateGraph) else graph

    def on(saver):
        saver.serde = pkgutil.resolve_name(serde) if serde else saver.serde
        return graph.copy({"checkpointer": saver})

    async def on_loop():
        async with AsyncPostgresSaver.from_conn_string(url) as saver:
            await on(saver).ainvoke(input, config, **options)

    if is_async:
        asyncio.run(on_loop())
    else:
        with PostgresSaver.from_conn_string(url) as saver:
            on(saver).invoke(input, config, **options)


while sys.stdin.buffer.peek():
    try:
        print(repr(start(*pickle.load(sys.stdin.buffer))), flush=True)
    except Exception:
        print(repr(traceback.format_exc()), flush=True)
