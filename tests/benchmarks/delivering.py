"""From a posted verdict to a finished run."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import agents, figures, seeding
from tests.benchmarks.stand import timed

BARE = "a bare resume"


def one_verdict(stand, count=100):
    """Until the pause is recorded as delivered, which is later than the run's end."""
    bare, script, times = statistics.median(stand.bare_resumes(count)), stand.script(), []
    for pause_id, digest in stand.pauses(seeding.add_paused(stand.url, stand.name("one"), count)):
        posted = time.time()
        script.approve(pause_id, digest)
        time.sleep(0.05)
        stand.wait_for_deliveries()
        times.append(
            stand.one("SELECT changed_at FROM reviews_pause WHERE id = %s", [pause_id]).timestamp() - posted
        )
    figures.at_most("Verdict posted → delivered, median", statistics.median(times), bare, BARE, 10)


def draining(stand, count=5000):
    bare = statistics.mean(stand.bare_resumes(count // 5))
    pauses, script = stand.pauses(seeding.add_paused(stand.url, stand.name("drain"), count)), stand.script()
    stand.stop_worker()
    for pause in pauses:
        script.approve(*pause)
    stand.start_worker(wait=False)
    stand.wait_for_deliveries(0.5)
    span = "SELECT max(finished_at) - min(started_at) FROM reviews_delivery WHERE pause_id = ANY(%s)"
    took = stand.one(span, [[pause_id for pause_id, _ in pauses]]).total_seconds()
    figures.at_most(
        f"Draining {count:,} verdicts with one worker", took, bare * count, "a bare resume loop", 5
    )


def slow_graphs(stand):
    def decide_together(count):
        with stand.graph() as graph:
            threads = [f"{stand.name('slow')}{number}" for number in range(count)]
            for thread in threads:
                graph.invoke({"payload": agents.payload(1), "seconds": 1}, seeding.config(thread))
        pauses, script = stand.pauses(threads), stand.script
        with ThreadPoolExecutor(4) as pool:
            return timed(
                lambda: (list(pool.map(lambda p: script().approve(*p), pauses)), stand.wait_for_deliveries())
            )

    figures.at_most("50 graphs that sleep for a second", decide_together(50), decide_together(1), "one", 3)
