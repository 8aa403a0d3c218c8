"""Agents whose rows are still being written, while a watcher scans without rest. Nobody opens a page."""

import asyncio
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import wraps

import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command

from reviews.models import Pause
from reviews.workflow.delivering import plans
from reviews.workflow.delivering.plans import COPIES_LAND
from reviews.workflow.terms import terms_of
from reviews.workflow.watching.watcher import Watcher
from tests.support.desk import ITEMS
from tests.support.processes import wait_until
from tests.workflow.graphs import TWO_QUESTIONS, config_of

DELAYS = (0, 0, 0, 0.05, 0.2)  # seconds
DURABILITIES = ("async", "exit", "sync")


@pytest.fixture
def uneven_writes(monkeypatch, request):
    """Some of the agents' writes are slow, as large ones are, so that others overtake them."""
    delays = random.Random(request.config.getoption("--seed"))

    def delayed(write):
        def run(*args, **kwargs):
            time.sleep(delays.choice(DELAYS))
            return write(*args, **kwargs)

        return wraps(write)(run)

    def delayed_async(write):
        async def run(*args, **kwargs):
            await asyncio.sleep(delays.choice(DELAYS))
            return await write(*args, **kwargs)

        return wraps(write)(run)

    for name in ("put", "put_writes"):
        monkeypatch.setattr(PostgresSaver, name, delayed(getattr(PostgresSaver, name)))
        monkeypatch.setattr(
            AsyncPostgresSaver, f"a{name}", delayed_async(getattr(AsyncPostgresSaver, f"a{name}"))
        )


@pytest.mark.timeout(0)
def test_the_inbox_ends_up_with_just_what_the_agents_wait_for(make_desk, uneven_writes, chance, request):
    desk = make_desk(config_of(*TWO_QUESTIONS))

    def run(thread_id, durability, answers):
        given = {"items": ITEMS[:2]}
        for _ in range(answers + 1):
            output = desk.call(thread_id, "invoke", given, durability=durability)
            asked = output.get("__interrupt__", []) if isinstance(output, dict) else []
            given = Command(resume={question.id: True for question in asked[:1]})
        return {(thread_id, question.id) for question in asked}

    with ThreadPoolExecutor(4) as agents:
        runs = [
            agents.submit(
                run,
                f"{chance.choice(TWO_QUESTIONS)}/{number}",
                chance.choice(DURABILITIES),
                chance.choice([0, 0, 1, 2]),
            )
            for number in range(request.config.getoption("--arrivals"))
        ]
        while not all(one.done() for one in runs):
            desk.watch()
    waiting = set().union(*(one.result() for one in runs))

    listed = desk.pending()
    desk.watcher = Watcher(desk.runners)  # which has seen nothing, and so reads every thread
    assert [pause.thread_id for pause in set(desk.pending()) ^ set(listed)] == []
    # `invoke` returns only the first question of tasks that were gathered.
    assert {(pause.thread_id, pause.key) for pause in listed} >= waiting
    assert {pause.thread_id for pause in listed} == {thread_id for thread_id, _ in waiting}
    assert {pause.problem for pause in listed} == {""}
    assert not Pause.objects.exclude(status__in=["pending", "withdrawn"]).exists()
    print(f"{len(runs)} threads, {len(listed)} pauses left waiting")


@pytest.mark.timeout(0)
def test_a_verdict_that_comes_at_once_runs_each_action_once(
    make_desk, uneven_writes, chance, request, monkeypatch
):
    desk = make_desk(config_of(*TWO_QUESTIONS))
    monkeypatch.setattr(plans, "COPIES_LAND", COPIES_LAND)
    count = request.config.getoption("--arrivals") // 2
    threads = {f"{chance.choice(TWO_QUESTIONS)}/{n}": chance.choice(DURABILITIES) for n in range(count)}

    def decide_all():
        """Only the second is approved: an action between two questions of one node is always repeated."""
        for pause in desk.pending():
            if not pause.problem:  # as it has while only its entrypoint's copy is stored
                desk.decide(pause, "approve" if terms_of(pause).question.payload == ITEMS[1] else "reject")
        desk.deliver()
        return Pause.objects.filter(status__in=["pending", "delivering"]).exists()

    with ThreadPoolExecutor(1) as agents:
        runs = [
            agents.submit(desk.call, thread_id, "invoke", {"items": ITEMS[:2]}, durability=durability)
            for thread_id, durability in threads.items()
        ]
        while not all(one.done() for one in runs):
            decide_all()
    wait_until(lambda: not decide_all(), "the last deliveries")

    assert [one.exception() for one in runs if one.exception()] == []
    assert list(Pause.objects.exclude(status="delivered").values_list("thread_id", "status", "reason")) == []
    done = {t: (desk.notes("effect", t), len(desk.notes("finish", t))) for t in threads}
    assert {t: found for t, found in done.items() if found != ([ITEMS[1]], 1)} == {}
