"""Stores a sample database as this release leaves it, for later releases to open. Run it once a release."""

import os
import subprocess
import tempfile
import time
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from langgraph.checkpoint.postgres import PostgresSaver

from console.postgres import LocalPostgres
from console.postgres_binaries import find_binaries
from reviews import gate
from tests.stored.agents import wires
from tests.support.cast import PASSWORD
from tests.support.endurance import Api
from tests.support.postgres import set_up_checkpointer
from tests.support.processes import Site, wait_until

HERE = Path(__file__).parent
THREADS = ("edited", "rejected", "erased", "in_doubt", "half_signed", "recorded", "pending")
# These hold the names of a machine and its files, and a worker writes them anew.
LEFT_OUT = ("reviews_heartbeat", "reviews_graph", "procrastinate_workers")
YEAR = 365 * 86400 * 10**9


def pause_threads(url):
    """Their ids are backdated, as a worker would wait for its clock to pass them."""
    gate.setup(url)
    clock = time.time_ns
    with PostgresSaver.from_conn_string(url) as saver, patch("time.time_ns", lambda: clock() - 5 * YEAR):
        for name in THREADS:
            wire = {"payee": name, "amount": Decimal("25000.00" if name == "half_signed" else "40.00")}
            wires.compile(saver).invoke(wire, {"configurable": {"thread_id": name}})


def decide(api, thread_id, status, amount=None, **verdict):
    (pause,) = wait_until(lambda: [p for p in api.pauses(thread_id) if not p["problem"]])
    body = {"verdict": "approve", "digest": pause["digest"]} | verdict
    if amount:
        body |= {"verdict": "edit", "payload": api.call(f"/pauses/{pause['id']}")[1]["payload"]}
        body["payload"]["payload"]["amount"] = amount
    reply = api.call(f"/pauses/{pause['id']}/verdict", body)
    assert reply[0] == 202, reply
    wait_until(lambda: api.pauses(thread_id)[0]["status"] == status)


def review(site):
    site.start()
    site.run("adduser", "ada@example.com", "--role=admin", "--password-stdin", input=PASSWORD)
    api = Api(site, site.token("ada"))
    decide(api, "edited", "delivered", amount="4.50")
    decide(api, "rejected", "delivered", verdict="reject", notes="A sample note")
    decide(api, "erased", "delivered")
    assert api.call("/events/erase", {"thread_id": "erased"})[0] == 200
    decide(api, "in_doubt", "in_doubt")
    decide(api, "half_signed", "pending")
    site.kill()
    site.start(worker=False)
    decide(api, "recorded", "delivering")
    return api.token


def main():
    folder = HERE / version("pausedesk")
    folder.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalPostgres(Path(scratch, "pg")) as cluster,
    ):
        url = set_up_checkpointer(cluster.create_database("agents"))
        os.environ["EFFECTS"] = str(Path(scratch, "effects"))
        pause_threads(url)
        env = {"PAUSEDESK_CHECKPOINTS_URL": url, "PAUSEDESK_CONFIG": str(HERE / "pausedesk.toml")}
        site = Site(Path(scratch), url, env | {"CRASH_AT": "in_doubt"})
        try:
            (folder / "sample-token.txt").write_text(f"{review(site)}\n")
        finally:
            site.kill()
        (folder / "audit.jsonl").write_text(site.run("audit", "export").stdout)
        left_out = [f"--exclude-table-data=pausedesk.{table}" for table in LEFT_OUT]
        dump = [find_binaries() / "pg_dump", "--format=custom", f"--file={folder / 'database.dump'}"]
        subprocess.run([*dump, *left_out, url], check=True)


if __name__ == "__main__":
    main()
