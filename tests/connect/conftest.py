"""A sample project outside the checkout, with its own process to start runs and one runner to resume them."""

import ast
import itertools
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from reviews.runtime.orders import Setup
from reviews.runtime.runners import Runners
from reviews.workflow import agents
from tests.support.desk import WIRE, Desk, parse_config

GRAPHS = {
    "exports": "builder async_builder compiled in_memory unsaved lasting configured variables factory "
    "async_factory with_saver with_settings with_config async_with_config with_runtime async_for_a_run "
    "manager async_manager Shop.graph functional async_functional",
    "agents": "batched async_batched per_call async_per_call async_tool_class async_tool_hook "
    "async_model_hook async_node_hook sync_hooks sync_hooks_from_a_coroutine",
    "orders": "objects form async_form async_router journal gated_journal restored async_restored",
}
MODULES = {name: module for module, names in GRAPHS.items() for name in names.split()}
# A thread belongs to the graph that its id starts with.
CONFIG = "".join(
    f'[graphs."{name}"]\nthread_prefix = "{name}/"\nformat = "bool"\nbreakpoints = true\n'
    + (f'path = "shop.{module}:{name}"\n' if module == "orders" else f'path = "./shop/{module}.py:{name}"\n')
    + ('run_config = "shop/orders.py:run_config"\n' if "restored" in name else "")
    for name, module in MODULES.items()
)
numbers = itertools.count(1)


class Team(Desk):
    """A desk whose threads are started by the sample application."""

    def start(self, graph, input=None, *, made_by=None, config=None, serde="", is_async=None, **options):
        thread_id, config, made_by = f"{graph}/{next(numbers)}", config or {}, made_by or graph
        config = config | {"configurable": config.get("configurable", {}) | {"thread_id": thread_id}}
        is_async = "async" in made_by if is_async is None else is_async
        name, input = f"shop.{MODULES[made_by]}:{made_by}", input or {"payload": WIRE}
        pickle.dump((name, self.url, input, config, is_async, serde, options), self.application.stdin)
        self.application.stdin.flush()
        error = ast.literal_eval(self.application.stdout.readline().decode())
        assert error is None, error
        return thread_id

    def done(self, pause):
        """What the thread's graph has noted."""
        path, notes = self.config.root / "shop" / f"{pause.thread_id.replace('/', '-')}.notes", []
        path.touch()
        with path.open("rb") as file:
            while file.peek():
                notes.append(pickle.load(file))
        return notes

    def carry_out(self, pause, verdict="approve", **choice):
        pause = self.settle(pause, verdict, **choice)
        assert (pause.status, pause.reason) == ("delivered", "")
        return self.done(pause)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.fixture(scope="package")
def sample(tmp_path_factory):
    root = shutil.copytree(Path(__file__).parent / "sample", tmp_path_factory.mktemp("team") / "project")
    return write(root, {".env": "\ufeffSHOP_REGION='north'\r\nexport PATH=from the file\r\n"})


@pytest.fixture(scope="package")
def application(sample):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "application.py"], cwd=sample, **pipes) as process:
        yield process


@pytest.fixture(scope="package")
def sample_runners():
    started = {}
    yield started
    for runners in started.values():
        runners.close()


@pytest.fixture
def connect(
    transactional_db, agents_url, settings, monkeypatch, sample, application, sample_runners, ana, otto
):
    """Points a desk at the sample project, by way of `url` and with the serializer of this name."""
    teams = []

    def make(url=agents_url, serializer=""):
        settings.CONFIG = config = parse_config(CONFIG, sample)
        monkeypatch.setattr(settings.ENV, "checkpoints_url", url)
        monkeypatch.setattr(settings.ENV, "serializer", serializer)
        if (url, serializer) not in sample_runners:
            sample_runners[url, serializer] = Runners(Setup(config, url, serializer, {}))
        teams.append(team := Team(agents_url, config, sample, sample_runners[url, serializer]))
        team.application, team.checkpoints = application, agents.checkpoints()
        return team

    # Loading a serializer enters the project.
    with mock.patch.dict(os.environ), mock.patch.object(sys, "path", [*sys.path]):
        yield make
    for team in teams:
        team.courier.locks.close()
        team.checkpoints.pool.close()
    agents._checkpoints.cache_clear()
    for key in [key for key in sample_runners if key[0] != agents_url]:
        sample_runners.pop(key).close()


@pytest.fixture
def team(connect):
    return connect()
