"""One size of database with the real site and worker on it, and the baselines that it is compared with."""

import http.client
import json
import re
import statistics
import time
from contextlib import contextmanager
from functools import cached_property
from http.cookies import SimpleCookie
from urllib.parse import urlencode

import psutil
import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.types import Command

from tests.benchmarks import agents, seeding
from tests.support.cast import PASSWORD
from tests.support.processes import Site, wait_until

# What a team would write by hand to list its paused threads.
ANTI_JOIN = """
SELECT DISTINCT w.thread_id FROM checkpoint_writes w
WHERE w.channel = '__interrupt__' AND w.checkpoint_ns = '' AND NOT EXISTS (
    SELECT FROM checkpoints c
    WHERE c.thread_id = w.thread_id AND c.checkpoint_ns = '' AND c.checkpoint_id > w.checkpoint_id)
"""


def timed(act):
    started = time.perf_counter()
    act()
    return time.perf_counter() - started


def median_time(act, times=30):
    act()
    return statistics.median(timed(act) for _ in range(times))


class Visitor:
    """One person's browser or script, on one kept-alive connection."""

    def __init__(self, site, token=""):
        self.http = http.client.HTTPConnection("127.0.0.1", site.port, timeout=600)
        self.cookies, self.token = SimpleCookie(), token

    def open(self, path, body=None, headers=()):
        headers = {"Cookie": "; ".join(f"{k}={v.value}" for k, v in self.cookies.items()), **dict(headers)}
        if self.token and path.startswith("/api/"):
            headers["Authorization"] = f"Bearer {self.token}"
        self.http.request("GET" if body is None else "POST", path, body, headers)
        reply = self.http.getresponse()
        for cookie in reply.headers.get_all("Set-Cookie", ()):
            self.cookies.load(cookie)
        return reply

    def get(self, path, **headers):
        reply = self.open(path, headers=headers)
        body = reply.read()
        assert reply.status in (200, 204), (path, reply.status, body[:300])
        return body

    def post_form(self, path, **fields):
        fields["csrfmiddlewaretoken"] = self.cookies["csrftoken"].value
        reply = self.open(path, urlencode(fields), {"Content-Type": "application/x-www-form-urlencoded"})
        return reply, reply.read()

    def sign_in(self, name):
        self.get("/accounts/login/")
        reply, body = self.post_form("/accounts/login/", login=f"{name}@example.com", password=PASSWORD)
        assert reply.status == 302, re.sub(rb"<[^>]*>|\s+", b" ", body)
        return self

    def approve(self, pause_id, digest):
        body = json.dumps({"verdict": "approve", "digest": digest})
        reply = self.open(f"/api/v1/pauses/{pause_id}/verdict", body, {"Content-Type": "application/json"})
        assert (reply.read(), reply.status)[1] == 202


class Stand:
    def __init__(self, cluster, directory, threads, *, fresh=False):
        self.cluster, self.threads = cluster, threads
        self.url = cluster.create_database(f"threads_{threads}")
        self.database = psycopg.connect(self.url, autocommit=True, options="-c search_path=public,pausedesk")
        if not self.one("SELECT to_regclass('sample_checkpoints')"):
            print(f"Seeding {threads:,} threads...", flush=True)
            seeding.seed(self.url, threads)
        elif fresh:
            seeding.reset(self.database)
        directory.mkdir(exist_ok=True)
        (directory / "pausedesk.toml").write_text(agents.CONFIG)
        (directory / "site.log").write_text("")
        self.site = Site(directory, self.url, {"PAUSEDESK_CHECKPOINTS_URL": self.url})
        self.worker = None

    def __enter__(self):
        self.site.start(worker=False)
        self.site.add_cast()
        return self

    def __exit__(self, *exception):
        self.site.kill()
        self.database.close()

    def one(self, query, parameters=None):
        return (self.database.execute(query, parameters).fetchone() or [None])[0]

    def name(self, what):
        """A prefix for new threads that no earlier run on this database has used."""
        return f"{what}-{time.time_ns()}-"

    def start_worker(self, *, wait=True):
        self.database.execute("DELETE FROM reviews_heartbeat")
        self.worker = self.site.spawn("worker")
        if wait:
            read = "SELECT ok_at FROM reviews_heartbeat WHERE name = 'watcher' AND backlog = 0"
            wait_until(lambda: self.one(read), "the watcher", 1800)

    def stop_worker(self):
        self.worker.terminate()
        self.worker.wait()

    def pauses(self, thread_ids, count=None):
        """The id and digest of each pause of these threads, once the watcher has listed them."""
        query = "SELECT id, digest FROM reviews_pause WHERE thread_id = ANY(%s) ORDER BY id"

        def listed():
            rows = self.database.execute(query, [thread_ids]).fetchall()
            return len(rows) == (count or len(thread_ids)) and rows

        return wait_until(listed, "the pauses", 300)

    def wait_for_deliveries(self, every=0.02):
        while self.one("SELECT 1 FROM reviews_pause WHERE status = 'delivering' LIMIT 1"):
            time.sleep(every)
        assert not self.one("SELECT 1 FROM reviews_pause WHERE status IN ('failed', 'in_doubt')")

    def memory(self):
        """Resident megabytes of the site, the worker and its runner."""
        worker = psutil.Process(self.worker.pid)
        processes = [psutil.Process(self.site.process.pid), worker, *worker.children()]
        return sum(process.memory_info().rss for process in processes) / 1e6

    @cached_property
    def token(self):
        return self.site.token("ana")

    def script(self):
        return Visitor(self.site, self.token)

    @contextmanager
    def graph(self, builder=agents.payments):
        with PostgresSaver.from_conn_string(self.url) as saver:
            yield builder.compile(saver)

    @cached_property
    def anti_join(self):
        return median_time(lambda: self.database.execute(ANTI_JOIN).fetchall(), 5)

    def bare_resumes(self, count):
        """The seconds that each resume takes with no console at all."""
        answer = Command(resume={"approved": True})
        with self.graph() as graph:
            return [
                timed(lambda t=thread: graph.invoke(answer, seeding.config(t), durability="sync"))
                for thread in seeding.add_paused(self.url, self.name("bare"), count)
            ]
