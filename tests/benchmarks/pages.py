"""Pages and API lists over HTTP, and the memory behind them."""

import gzip
import random
import re
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks import figures, seeding
from tests.benchmarks.stand import Visitor, median_time, timed
from tests.support.processes import environment

FLAT, SEARCH = 1.5, 3
PAGES = {
    "Inbox": ("/", FLAT),
    "Inbox by graph": ("/?graph=payments", FLAT),
    "Inbox by action": ("/?action=refund_order", FLAT),
    "Inbox, unclaimed": ("/?show=unclaimed", FLAT),
    "Inbox, mine": ("/?show=mine", FLAT),
    "Inbox, decided": ("/?show=decided", FLAT),
    "Review page": ("/threads/{thread}/", FLAT),
    "`/ops/`": ("/ops/", FLAT),
    "`/audit/`": ("/audit/", FLAT),
    "`/audit/` by actor": ("/audit/?actor=ana@example.com", FLAT),
    "API: pauses": ("/api/v1/pauses", FLAT),
    "API: events": ("/api/v1/events", FLAT),
    "Search, one match": ("/?q=REF00000990", SEARCH),
    "Search, a common word": ("/?q=birch", SEARCH),
    "Search, two common words": ("/?q=birch+refund", SEARCH),
    "Search of decided pauses, a common word": ("/?show=decided&q=birch", SEARCH),
    "Search of any status, one match": ("/api/v1/pauses?status=any&search=REF00000990", SEARCH),
    "Search, no match": ("/?q=walnut", SEARCH),
    "Audit search, one match": ("/audit/?search=REF00000990", SEARCH),
    "Audit search, a common word": ("/audit/?search=birch", SEARCH),
}
GZIP = {"Accept-Encoding": "gzip"}


def give_history(stand):
    """As many events as threads, and an audit search index that has caught up with them."""
    if stand.one("SELECT max(seq) FROM reviews_event") >= stand.threads:
        return
    print(f"Writing a history of {stand.threads:,} events...", flush=True)
    script = stand.script()
    for pause in stand.pauses(seeding.add_paused(stand.url, "sample-", 70)):
        script.approve(*pause)
    stand.wait_for_deliveries()
    stand.stop_worker()
    env = environment(stand.site.directory, **stand.site.env, PYTHONPATH=str(Path(__file__).parents[2]))
    command = [sys.executable, "-m", "tests.benchmarks.history", str(stand.threads)]
    subprocess.run(command, cwd=stand.site.directory, env=env, check=True)
    stand.start_worker()


def inbox(stand):
    ana = Visitor(stand.site).sign_in("ana")
    took = median_time(lambda: ana.get("/", **GZIP), 100)
    figures.faster(f"The inbox page at {stand.threads:,} threads", took, stand.anti_join, "the anti-join", 15)
    scripts = re.findall(rb'<script[^>]* src="([^"]+)"', ana.get("/"))
    size = sum(len(gzip.compress(ana.get(path.decode()))) for path in scripts)
    figures.row("JavaScript, gzipped", f"{size / 1000:.1f} kB", target="35 kB", met=size <= 35_000)


def flatness(small, large, only=""):
    """The two sizes take turns, so that a busy moment slows both."""
    thread = small.one("SELECT 'order-' || md5('990')::uuid")
    visitors = [Visitor(stand.site, stand.site.token("otto")).sign_in("otto") for stand in (small, large)]
    for name, (path, limit) in PAGES.items():
        if only in name:
            path = path.format(thread=thread)
            pairs = [[timed(lambda v=v, p=path: v.get(p, **GZIP)) for v in visitors] for _ in range(25)]
            few, many = (statistics.median(times) for times in zip(*pairs, strict=True))
            figures.at_most(f"{name} at {large.threads:,}", many, few, f"at {small.threads:,}", limit)


def memory(small, large):
    few, many = small.memory(), large.memory()
    reply, peak, size = Visitor(large.site).sign_in("otto").open("/audit/export.jsonl"), 0, 0
    assert reply.status == 200
    while chunk := reply.read(2**22):
        peak, size = max(peak, large.memory()), size + len(chunk)
    for what, used in (
        (f"at {large.threads:,} threads", many),
        (f"during a {size / 1e9:.1f} GB audit export", peak),
    ):
        baseline = f"{few:.0f} MB, at {small.threads:,}"
        measure = f"Memory of site, worker and runner {what}"
        figures.row(measure, f"{used:.0f} MB", baseline, f"{used / few:.2f}×", "350 MB", used < 350)


def crowd(stand, people=50, seconds=120):
    """Each keeps a live inbox open, reads a review for a few seconds, approves it and opens the next."""
    threads = seeding.add_paused(stand.url, stand.name("crowd"), people * (seconds // 3) + 30)
    stand.pauses(threads)
    query = "SELECT thread_id, id, digest FROM reviews_pause WHERE thread_id = ANY(%s)"
    work, taking = stand.database.execute(query, [threads]).fetchall(), threading.Lock()

    def review(visitor, times, pause_for):
        with taking:
            thread, pause_id, digest = work.pop()
        times.append(timed(lambda: visitor.get(f"/threads/{thread}/", **GZIP)))
        for _ in range(2):
            time.sleep(pause_for())
            times.append(timed(lambda: visitor.get(f"/live/?pause={pause_id}", **GZIP)))
        started = time.perf_counter()
        reply, _ = visitor.post_form(f"/pauses/{pause_id}/verdict/", verdict="approve", digest=digest)
        times.append(time.perf_counter() - started)
        assert reply.status == 302

    def reviewer(number):
        visitor, chance, times = Visitor(stand.site), random.Random(number), []
        visitor.cookies.update(ana.cookies)
        while time.monotonic() < stop_at:
            review(visitor, times, lambda: chance.uniform(1.5, 2.5))
        return times

    ana, idle = Visitor(stand.site).sign_in("ana"), []
    for _ in range(25):
        review(ana, idle, lambda: 0.05)
    stop_at = time.monotonic() + seconds
    with ThreadPoolExecutor(people) as pool:
        busy = [took for times in pool.map(reviewer, range(people)) for took in times]
    stand.wait_for_deliveries()
    measure = f"{people} reviewers for {seconds} s: p95 of {len(busy):,} requests, with no error"
    figures.at_most(
        measure, statistics.quantiles(busy, n=20)[-1], statistics.median(idle), "the idle median", 10
    )
