"""Options and an API client for the race and crash tests. CI runs them short; the options make them long."""

import json
import random
import urllib.error
import urllib.request

import pytest


def pytest_addoption(parser):
    group = parser.getgroup("endurance")
    group.addoption("--races", type=int, default=40, help="How many races to run.")
    group.addoption("--arrivals", type=int, default=60, help="How many threads pause under a watcher.")
    group.addoption("--kills", type=int, default=6, help="How many kill -9s of workers.")
    group.addoption("--restarts", type=int, default=1, help="How many PostgreSQL restarts.")
    group.addoption("--histories", type=int, default=12, help="How many runs of the state machine.")
    group.addoption("--seed", type=int, default=1, help="Seeds the races and the crashes.")


@pytest.fixture
def chance(request):
    return random.Random(request.config.getoption("--seed"))


class Api:
    def __init__(self, site, token):
        self.url, self.token = f"{site.url}/api/v1", token

    def call(self, path, body=None):
        """The status and the JSON of a GET, or with a body of a POST."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers)
        try:
            reply = urllib.request.urlopen(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, json.load(reply)

    def pauses(self, thread_id):
        status, body = self.call(f"/pauses?thread_id={thread_id}")
        assert status == 200, body
        return body["items"]

    def decide(self, pause, verdict="approve"):
        return self.call(f"/pauses/{pause['id']}/verdict", {"verdict": verdict, "digest": pause["digest"]})
