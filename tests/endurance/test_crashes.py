"""kill -9 of real workers, and restarts of PostgreSQL, while verdicts are being delivered."""

import time
from collections import Counter
from contextlib import suppress

import psutil
import psycopg
import pytest

from reviews.workflow.delivering.deliver import HELD
from tests.support.desk import ITEMS, Application, parse_config
from tests.support.endurance import Api
from tests.support.postgres import set_up_checkpointer
from tests.support.processes import is_running, wait_until

# Each graph with the gate of its first question, and the places after that at which a run can be held.
GRAPHS = {
    "plain": ("ask", ["finish"]),
    "asynchronous": ("ask", ["finish"]),
    "nested": ("ask", ["tidy", "finish"]),
    "fanout": ("item0", ["finish"]),
    "twice": ("first", ["before-second"]),
    "nested_twice": ("first", ["before-second"]),
}
CONFIG = "".join(
    f'[graphs.{name}{suffix}]\npath = "tests.support.graphs:{name}"\nthread_prefix = "{name}{suffix}/"\n'
    f'format = "verdict"\nidempotent = {"true" if suffix else "false"}\n'
    for name in GRAPHS
    for suffix in ("", "_idempotent")
)
TRUE_WITHIN = 30


class Trial:
    def __init__(self, site, scratch, chance):
        self.site, self.chance, self.tally, self.slowest = site, chance, Counter(), 0
        self.application = Application(site.agents_url, parse_config(CONFIG), scratch)
        self.ana, self.otto = Api(site, site.token("ana")), Api(site, site.token("otto"))
        self.workers = [site.spawn("worker")]
        wait_until(lambda: site.sql("SELECT 1 FROM reviews_heartbeat WHERE name = 'watcher'"), "the worker")

    def round(self, disturb, *, at_a_point):
        """One thread of each graph is decided, and `disturb` strikes while they are delivered."""
        names = [name + self.chance.choice(["", "", "_idempotent"]) for name in GRAPHS]
        threads = [self.application.start(name, payload=ITEMS[0], items=ITEMS[:2]) for name in names]
        pauses = [pause for thread in threads for pause in self.ana.pauses(thread)]
        self.chance.shuffle(pauses)
        held = self.hold(self.chance.choice(threads)) if at_a_point else None
        verdicts = {pause["id"]: self.chance.choice(["approve", "approve", "reject"]) for pause in pauses}
        for pause in pauses:
            assert self.ana.decide(pause, verdicts[pause["id"]])[0] == 202
        if held:
            wait_until(lambda: self.application.notes("waiting", held[1]), "the chosen point")
        else:
            time.sleep(self.chance.uniform(0, 0.06))
        struck = time.monotonic()
        disturb(lambda: held and self.application.cue(held[0], None))
        rows = self.settled(threads)
        self.slowest = max(self.slowest, time.monotonic() - struck)
        self.tally.update(status for id, _, status, _ in rows if id in verdicts)
        self.check(threads, verdicts, rows, Counter())
        self.check(threads, verdicts, *self.have_an_operator_continue(threads, rows), final=True)

    def hold(self, thread):
        gate, later = GRAPHS[thread.partition("/")[0].removesuffix("_idempotent")]
        point = self.chance.choice([f"before-{gate}", f"taken-{gate}", f"after-{gate}", *later])
        self.application.cue(f"{point}:{thread}", "wait")
        return f"{point}:{thread}", thread

    def kill_a_worker(self, release):
        worker = self.workers.pop()
        runners = psutil.Process(worker.pid).children()
        worker.kill()
        worker.wait()
        wait_until(lambda: not any(map(is_running, runners)), "its runners to die with it")
        release()
        self.workers.append(self.site.spawn("worker"))

    def await_the_newest_worker(self):
        query = "SELECT 1 FROM reviews_heartbeat WHERE name LIKE %s"
        wait_until(lambda: self.site.sql(query, [f"%:{self.workers[-1].pid}"]), "the worker")

    def settled(self, threads):
        def at_rest():
            with suppress(psycopg.OperationalError):
                query = (
                    "SELECT id::text, thread_id, status, reason FROM reviews_pause WHERE thread_id = ANY(%s)"
                )
                rows = self.site.sql(query, [threads])
                troubled = {thread for _, thread, status, _ in rows if status in ("failed", "in_doubt")}
                moving = [
                    t
                    for _, t, status, why in rows
                    if status == "delivering" and not (why == HELD and t in troubled)
                ]
                return None if moving else rows

        return wait_until(at_rest, "every pause to have a true status", TRUE_WITHIN)

    def have_an_operator_continue(self, threads, rows):
        orders = Counter()
        while troubled := [
            (id, thread) for id, thread, status, _ in rows if status in ("failed", "in_doubt")
        ]:
            for id, thread in troubled:
                orders[thread] += 1
                assert orders[thread] <= 2, rows
                status, trouble = self.otto.call(f"/pauses/{id}/recovery")
                assert status == 200, trouble
                reply = self.otto.call(
                    f"/pauses/{id}/recovery", {"task": "continue", "token": trouble["token"]}
                )
                assert reply[0] == 202, reply
            rows = self.settled(threads)
        return rows, orders

    def check(self, threads, verdicts, rows, orders, *, final=False):
        given = dict(self.site.sql("SELECT pause_id::text, id::text FROM reviews_verdict"))
        handed = {
            row[0]
            for row in self.site.sql(
                "SELECT pause_id::text FROM reviews_delivery WHERE handed_over_at IS NOT NULL"
            )
        }
        for thread in threads:
            own = {id: status for id, thread_id, status, _ in rows if thread_id == thread and id in verdicts}
            received = Counter(answer["verdict_id"] for answer in self.application.notes("received", thread))
            acted = self.application.notes("acted", thread)
            most = float("inf") if "idempotent" in thread else 1 + orders[thread]
            assert set(received) <= {given[id] for id in own}
            assert "twice" not in thread or ITEMS[1] not in [act["payload"] for act in acted], (
                "a later question"
            )
            assert len(self.application.notes("finish", thread)) <= most
            for id, status in own.items():
                effects = sum(act["on"] == given[id] for act in acted)
                assert status in (
                    ["delivered"] if final else ["delivered", "in_doubt", "failed", "delivering"]
                )
                assert received[given[id]] <= most, (thread, "was repeated")
                assert not received[given[id]] or id in handed, (thread, "took a verdict with no handover")
                assert not effects or verdicts[id] == "approve"
                if status == "delivered":
                    assert received[given[id]], (thread, "lost its verdict")
                    assert bool(effects) == (verdicts[id] == "approve")
            if set(own.values()) == {"delivered"}:
                state = self.application.call(thread, "get_state")
                assert [asked.value for asked in state.interrupts] == (
                    ITEMS[1:2] if "twice" in thread else []
                )
                assert bool(state.tasks) == ("twice" in thread)

    def report(self, what):
        assert self.site.run("audit", "verify").returncode == 0
        print(f"\n{what}: before any operator acted {dict(self.tally)}; all true within {self.slowest:.1f} s")


@pytest.mark.timeout(0)
def test_killed_workers_lose_no_verdict_and_repeat_no_action(site, tmp_path, chance, request):
    trial = Trial(site(CONFIG, worker=False), tmp_path, chance)
    kills = request.config.getoption("--kills")
    for number in range(kills):
        trial.round(trial.kill_a_worker, at_a_point=number % 2 == 0)
        trial.await_the_newest_worker()
    trial.report(f"{kills} kills")


@pytest.mark.timeout(0)
def test_the_site_and_its_workers_outlive_restarts_of_postgresql(
    site, own_postgres, tmp_path, chance, request
):
    url = own_postgres.create_database("agents")
    set_up_checkpointer(url)
    trial = Trial(site(CONFIG, worker=False, database_url=url), tmp_path, chance)
    trial.workers.append(trial.site.spawn("worker"))
    trial.await_the_newest_worker()  # One that finds no database as it starts says so, and exits.

    def restart(release):
        own_postgres.stop(immediate=True)
        if chance.random() < 0.5:
            release()
        time.sleep(chance.choice([0, 0.5, 2]))
        own_postgres.start()
        release()

    restarts = request.config.getoption("--restarts")
    for number in range(restarts):
        trial.round(restart, at_a_point=number % 2 == 0)
    assert [process.poll() for process in (trial.site.process, *trial.workers)] == [None] * 3
    trial.report(f"{restarts} restarts")
