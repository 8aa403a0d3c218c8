"""A worker taken apart, so that a test can say when it watches and when it delivers.

The database, the graphs and the runner process are real. Only Procrastinate and the timers are left out.
"""

import asyncio
import itertools
import json
import threading
import tomllib
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from django.conf import settings as django_settings
from django.db import connection
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import StateGraph

from reviews.config.schema import Config
from reviews.models import Delivery, Pause, User
from reviews.payloads.choices import Choice
from reviews.payloads.encoding import decode
from reviews.runtime.describe import shape_of
from reviews.runtime.imports import load_object
from reviews.runtime.orders import Setup
from reviews.runtime.runners import Runners
from reviews.workflow import agents
from reviews.workflow.decide import decide
from reviews.workflow.delivering import plans
from reviews.workflow.delivering.deliver import Courier
from reviews.workflow.locks import ThreadLocks
from reviews.workflow.operating import recover
from reviews.workflow.watching.watcher import Watcher
from reviews.workflow.worker import publish
from tests.support.graphs import cue_path
from tests.support.processes import wait_until

ROOT = Path(__file__).parents[2]
NAMES = (
    *(
        "plain",
        "asynchronous",
        "twice",
        "fanout",
        "nested",
        "nested_twice",
        "nested_async",
        "deep",
        "lasting",
    ),
    *("unsaved", "calling", "beside", "retrying", "leaving", "functional", "before", "after"),
    *("thrice", "swallowing", "typed", "tools"),
)
# A thread belongs to the graph that its id starts with: "plain/1".
SAMPLE_CONFIG = "".join(
    f'[graphs.{name}]\npath = "tests.support.graphs:{name}"\nthread_prefix = "{name}/"\n'
    'format = "verdict"\nbreakpoints = true\n'
    for name in NAMES
)
WIRE = {"action": "wire_transfer", "amount": "40.00", "payee": "Sample Supplies"}
ITEMS = [{"action": "pay", "amount": amount} for amount in (1, 2, 3)]


class Application:
    """The team's own process, which starts runs and could resume them."""

    def __init__(self, url, config, scratch):
        self.url, self.config, self.scratch = url, config, scratch
        self.numbers = itertools.count(1)

    def start(self, graph="plain", input=None, *, thread_id=None, metadata=None, **state):
        """Run a graph until it pauses, and return the thread's id."""
        thread_id = thread_id or f"{graph}/{next(self.numbers)}"
        self.call(thread_id, "invoke", input or state or {"payload": WIRE}, graph=graph, metadata=metadata)
        return thread_id

    def call(self, thread_id, method, *args, graph=None, metadata=None, **options):
        """Call `invoke`, `get_state` or `update_state` as the application would."""
        found = load_object(self.config.graphs[graph or thread_id.partition("/")[0]].path, self.config)
        found = found.compile() if isinstance(found, StateGraph) else found
        config = {
            "configurable": {"thread_id": thread_id, "scratch": str(self.scratch)},
            "metadata": metadata or {},
        }
        args = (*args, config) if method == "invoke" else (config, *args)

        async def on_loop():
            async with AsyncPostgresSaver.from_conn_string(self.url) as saver:
                return await getattr(found.copy({"checkpointer": saver}), f"a{method}")(*args, **options)

        if shape_of(found).is_async:
            return asyncio.run(on_loop())
        with PostgresSaver.from_conn_string(self.url) as saver:
            return getattr(found.copy({"checkpointer": saver}), method)(*args, **options)

    def delete(self, thread_id):
        with PostgresSaver.from_conn_string(self.url) as saver:
            saver.delete_thread(thread_id)

    def cue(self, name, value=True):
        """See `graphs.point` and `graphs.gate`. None takes the cue away."""
        path = cue_path(self.scratch, name)
        if value is None:
            path.unlink(missing_ok=True)
        else:
            (self.scratch / "cue").write_text(json.dumps(value))
            (self.scratch / "cue").replace(path)

    def notes(self, kind, thread_id=None):
        """What the graphs have noted: "received", "effect", "metadata", or a step's name."""
        path = self.scratch / "notes"
        lines = map(json.loads, path.read_text().splitlines() if path.exists() else ())
        return [decode(value.encode()) for t, k, value in lines if k == kind and thread_id in (None, t)]


class Desk(Application):
    def __init__(self, url, config, scratch, runners):
        super().__init__(url, config, scratch)
        self.runners, self.courier, self.watcher = runners, Courier(runners, ThreadLocks()), Watcher(runners)
        publish(runners.current())

    def configure(self, graph, **keys):
        """Change a graph's keys, as in pausedesk.toml."""
        old = self.config.graphs[graph]
        new = type(old).model_validate(old.model_dump(exclude_unset=True) | keys)
        django_settings.CONFIG = self.config = self.config.model_copy(
            update={"graphs": self.config.graphs | {graph: new}}
        )
        vars(self.config).pop("stamps", None)  # cached for the config that was copied
        self.watcher = Watcher(self.runners)

    def watch(self):
        self.watcher.look()

    def pending(self, thread_id=None):
        """Watch, and return the pending pauses in the order in which they were listed."""
        self.watch()
        pauses = Pause.objects.filter(status="pending", **({"thread_id": thread_id} if thread_id else {}))
        return sorted(pauses, key=lambda pause: (pause.paused_at, pause.preview))

    def pause(self, graph="plain", *args, **options):
        """Start a thread, and return its one pause."""
        (pause,) = self.pending(self.start(graph, *args, **options))
        return pause

    @contextmanager
    def held_at(self, point, graph, **state):
        """The pause of a thread whose first run is still going on, and waits at this point."""
        self.cue(point, "wait")
        running = threading.Thread(target=self.start, args=[graph], kwargs=state)
        running.start()
        try:
            (pause,) = wait_until(self.pending)
            yield pause
        finally:
            self.cue(point, None)
            running.join()

    def decide(self, pause, verdict="approve", *, by="ana", **choice):
        """Record a verdict with the digest that `pause` was read with."""
        return decide(
            User.objects.get(email=f"{by}@example.com"), pause.id, pause.digest, Choice(verdict, **choice)
        )

    def deliver(self):
        for thread_id in set(Delivery.objects.filter(finished_at=None).values_list("thread_id", flat=True)):
            self.courier.deliver(thread_id)

    def deliver_in_thread(self, thread_id):
        """The target for a thread of the test's own, which must give its connection back."""
        try:
            self.courier.deliver(thread_id)
        finally:
            connection.close()

    def settle(self, pause, verdict="approve", **options):
        """Decide and deliver, and return the pause as it then is."""
        self.decide(pause, verdict, **options)
        self.deliver()
        return Pause.objects.get(id=pause.id)

    def recover(self, pause, task):
        pause = Pause.objects.get(id=pause.id)
        recover.recover(
            User.objects.get(email="otto@example.com"), pause.id, task, recover.trouble(pause).token
        )
        self.deliver()
        return Pause.objects.get(id=pause.id)


def parse_config(text, root=ROOT):
    config = Config.model_validate(tomllib.loads(text))
    config._root = root
    return config


@pytest.fixture(scope="session")
def runners_by_graphs(postgres):
    """A runner takes a second to start, so tests with the same graphs share one."""
    started = {}
    yield started
    for runners in started.values():
        runners.close()


@pytest.fixture(autouse=True)
def no_wait_for_copies(monkeypatch):
    """A desk's `start` returns once all of its run's rows are stored."""
    monkeypatch.setattr(plans, "COPIES_LAND", timedelta())


@pytest.fixture
def make_desk(transactional_db, agents_url, settings, tmp_path, runners_by_graphs, ana, omar, otto):
    """Takes the text of a pausedesk.toml whose paths start from the checkout, or from `root`."""
    desks = []

    def make(text, root=ROOT):
        settings.CONFIG = config = parse_config(text, root)
        key = (root, *((name, g.path, g.mode, g.run_config) for name, g in config.graphs.items()))
        if key not in runners_by_graphs:
            if len(runners_by_graphs) > 2:
                runners_by_graphs.pop(list(runners_by_graphs)[-1]).close()
            runners_by_graphs[key] = Runners(Setup(config, agents_url, "", {}))
        desks.append(Desk(agents_url, config, tmp_path, runners_by_graphs[key]))
        return desks[-1]

    yield make
    for made in desks:
        made.courier.locks.close()
    agents.checkpoints().pool.drain()


@pytest.fixture
def desk(make_desk):
    """The graphs of `tests.support.graphs`, in the `verdict` format."""
    return make_desk(SAMPLE_CONFIG)
