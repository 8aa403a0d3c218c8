"""One question, exported in each way that projects do."""

import os
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from langgraph_sdk.runtime import ServerRuntime

from .books import note


class State(TypedDict):
    payload: Any


def confirm(state):
    note(interrupt(state["payload"]))


async def confirm_async(state):
    note(interrupt(state["payload"]))


def around(node):
    return StateGraph(State).add_node("confirm", node).add_edge(START, "confirm")


def telling(label):
    """Shows what a factory was given."""
    return around(lambda state: note([interrupt(state["payload"]), label() if callable(label) else label]))


builder, async_builder = around(confirm), around(confirm_async)
compiled = builder.compile()
in_memory = builder.compile(InMemorySaver())
unsaved = builder.compile(checkpointer=False)
lasting = builder.compile(checkpointer=True)
configured = async_builder.compile().with_config(recursion_limit=50)
variables = telling(lambda: [os.environ["SHOP_REGION"], os.environ["PATH"] != "from the file"])


def factory():
    return builder.compile()


async def async_factory():
    return async_builder


def with_saver(checkpointer, retries=3):
    assert checkpointer is not None
    return builder.compile(checkpointer)


def with_settings(config: os.PathLike | None = None):
    assert config is None
    return builder


def with_config(config):
    return telling(config["configurable"].get("tenant"))


async def async_with_config(settings: RunnableConfig):
    return with_config(settings)


def with_runtime(runtime: ServerRuntime, config: RunnableConfig):
    return with_config(config) if runtime.execution_runtime else builder


def async_for_a_run(config):
    return async_builder if "thread_id" in config["configurable"] else builder


@contextmanager
def manager():
    session = ["open"]
    yield telling(lambda: session[0]).compile()
    session[0] = "closed"


@asynccontextmanager
async def async_manager(config):
    with manager() as graph:
        yield graph


class Shop:
    graph = compiled


@task
def ask(payload):
    return interrupt(payload)


@task
async def ask_async(payload):
    return interrupt(payload)


@entrypoint(checkpointer=InMemorySaver())
def functional(state):
    note(ask(state["payload"]).result())


@entrypoint()
async def async_functional(state):
    note(await ask_async(state["payload"]))
