"""Two sites and two workers on one database, and people who all click at once."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.desk import ITEMS, SAMPLE_CONFIG, Application, parse_config
from tests.support.endurance import Api
from tests.support.processes import wait_until

KINDS = {
    "approve against reject": [("ana", "approve"), ("omar", "reject")],
    "double post": [("ana", "approve")] * 2,
    "crowd": [("ana", "approve"), ("ana", "reject"), ("omar", "approve"), ("omar", "reject")],
    "stale tab": [("ana", "approve"), ("omar", "approve")],
}


def all_at_once(pool, posts):
    barrier = threading.Barrier(len(posts))

    def post(api, pause, verdict):
        barrier.wait()
        return api.decide(pause, verdict)

    return [reply.result() for reply in [pool.submit(post, *one) for one in posts]]


@pytest.mark.timeout(0)
def test_each_pause_gets_exactly_one_verdict_and_the_loser_is_told_who_won(site, tmp_path, chance, request):
    first = site(SAMPLE_CONFIG)
    sites = [first, site(SAMPLE_CONFIG, database_url=first.database_url)]
    tokens = {name: first.token(name) for name in ("ana", "omar")}
    application, reader = (
        Application(first.agents_url, parse_config(SAMPLE_CONFIG), tmp_path),
        Api(first, tokens["ana"]),
    )
    wait_until(lambda: first.sql("SELECT count(*) FROM reviews_heartbeat") == [(3,)], "both workers")
    winners, kinds = {}, Counter()

    with ThreadPoolExecutor(4) as pool:
        while kinds.total() < request.config.getoption("--races"):
            kind = chance.choice(list(KINDS))
            graph = (
                "twice"
                if kind == "stale tab"
                else chance.choice(["plain", "asynchronous", "nested", "fanout"])
            )
            thread = application.start(graph, payload=ITEMS[0], items=ITEMS[:2])
            for pause in reader.pauses(thread):
                entrants = chance.sample(KINDS[kind], len(KINDS[kind]))
                posts = [
                    (Api(chance.choice(sites), tokens[name]), pause, verdict) for name, verdict in entrants
                ]
                replies = all_at_once(pool, posts)

                assert sorted(status for status, _ in replies) == [202] + [409] * (len(posts) - 1), replies
                name, verdict = entrants[[status for status, _ in replies].index(202)]
                assert all(
                    f"{name}@example.com" in body["detail"] for status, body in replies if status == 409
                )
                winners.setdefault(thread, []).append((f"{name}@example.com", verdict))
                kinds[kind] += 1
            if kind == "stale tab":
                after = wait_until(
                    lambda t=thread: [p for p in reader.pauses(t) if p["status"] == "pending"]
                )[0]
                stale = [(reader, pause, "approve"), (reader, after | {"digest": pause["digest"]}, "approve")]
                assert [status for status, _ in all_at_once(pool, stale)] == [409, 409]

    wait_until(lambda: not first.sql("SELECT 1 FROM reviews_pause WHERE status = 'delivering'"), "deliveries")
    for thread, won in winners.items():
        received = [
            (answer["approver"], answer["verdict"]) for answer in application.notes("received", thread)
        ]
        assert sorted(received) == sorted(won)
        assert len(application.notes("effect", thread)) == sum(verdict == "approve" for _, verdict in won)
    assert first.sql("SELECT count(*) FROM reviews_pause WHERE status = 'delivered'") == [(kinds.total(),)]
    assert first.run("audit", "verify").returncode == 0
    by_verdict = Counter(verdict for won in winners.values() for _, verdict in won)
    print(f"\n{kinds.total()} races: {dict(kinds)}; won by {dict(by_verdict)}")
