"""The first import, and how soon a new pause is listed."""

import random
import statistics
import time
from contextlib import suppress

import psutil

from tests.benchmarks import agents, figures, seeding
from tests.benchmarks.stand import ANTI_JOIN, timed
from tests.support.processes import wait_until

WALKED = 5000


def first_import(stand):
    """Timed from the moment that the worker has loaded its graphs, as the walk leaves out its imports."""
    sample = "SELECT 'order-' || md5(n::text)::uuid FROM generate_series(1, %s) n"
    threads = [row[0] for row in stand.database.execute(sample, [WALKED])]
    with stand.graph() as graph:
        walk = timed(lambda: [graph.get_state(seeding.config(thread)) for thread in threads])
    stand.start_worker(wait=False)
    loaded = wait_until(lambda: stand.one("SELECT max(loaded_at) FROM reviews_graph"))
    progress = set()

    def read_at():
        progress.add(stand.one("SELECT backlog FROM reviews_heartbeat WHERE name = 'watcher'"))
        return stand.one("SELECT ok_at FROM reviews_heartbeat WHERE name = 'watcher'")

    took = (wait_until(read_at, "the import", 600) - loaded).total_seconds()
    assert stand.one("SELECT count(*) FROM reviews_pause") == len(
        stand.database.execute(ANTI_JOIN).fetchall()
    )
    assert len(progress) > 3, "no progress was shown"
    of = f"`get_state` on each (from {WALKED:,})"
    figures.faster(f"First import of {stand.threads:,} threads", took, walk * stand.threads / WALKED, of, 5)


def without_the_trigger(stand):
    postmaster = psutil.Process(stand.one("SELECT pg_backend_pid()")).parent()
    before, started = _cpu(postmaster), time.monotonic()
    time.sleep(30)
    share = (_cpu(postmaster) - before) / (time.monotonic() - started)
    slowest = max(_delays(stand, 12, 3))
    measure = f"A new pause is listed, without the trigger, at {stand.threads:,} threads: slowest of 12"
    figures.row(measure, figures.seconds(slowest), target="3 s", met=slowest <= 3)
    figures.row(
        "The whole database's CPU meanwhile", f"{share:.1%} of a core", target="10%", met=share <= 0.1
    )


def with_the_trigger(stand):
    assert stand.site.run("trigger", "install").returncode == 0
    _delays(stand, 2, 1)
    time.sleep(3 * stand.anti_join)  # The watcher scans once more as it switches over.
    delay = statistics.median(_delays(stand, 20, 0.2))
    measure = f"A new pause is listed, with the trigger, at {stand.threads:,} threads"
    figures.at_most(measure, delay, stand.anti_join, "the anti-join", 0.1)


def _delays(stand, count, spread):
    delays, chance, prefix = [], random.Random(1), stand.name("new")
    with stand.graph() as graph:
        for number in range(count):
            time.sleep(chance.uniform(0, spread))
            graph.invoke({"payload": agents.payload(number)}, seeding.config(thread := f"{prefix}{number}"))
            paused = time.perf_counter()
            while not stand.one("SELECT 1 FROM reviews_pause WHERE thread_id = %s", [thread]):
                time.sleep(0.005)
            delays.append(time.perf_counter() - paused)
    return delays


def _cpu(postmaster):
    total = sum(postmaster.cpu_times()[:4])
    for child in postmaster.children():
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total
