"""The real `pausedesk` executable, as child processes that end with their test."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import psycopg
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from console.ports import free_port
from tests.support.cast import CAST, PASSWORD
from tests.support.postgres import MIGRATED

PAUSEDESK = [sys.executable, "-P", "-m", "pausedesk"]


def wait_until(condition, what="the condition", timeout=30):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}."
        time.sleep(0.03)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def environment(directory, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PAUSEDESK_")}
    return inherited | {"PAUSEDESK_HOME": str(directory / "home")} | variables


def pausedesk(*arguments, cwd, env=None, input=""):
    """Run one command to its end, with no PAUSEDESK_* variables but those given."""
    command, env = [*PAUSEDESK, *map(str, arguments)], environment(cwd, **(env or {}))
    return subprocess.run(command, cwd=cwd, env=env, input=input, capture_output=True, text=True, timeout=90)


@dataclass
class Site:
    directory: Path
    database_url: str  # holds the checkpointer's tables in `public`, and Pausedesk's in `pausedesk`
    env: dict
    port: int = field(default_factory=free_port)
    process: subprocess.Popen = None
    started: list = field(default_factory=list)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def agents_url(self):
        return self.env["PAUSEDESK_CHECKPOINTS_URL"]

    @property
    def log(self):
        """All that its processes have written."""
        return (self.directory / "site.log").read_text()

    def spawn(self, *arguments):
        """Start a command that keeps running, such as a further worker."""
        with (self.directory / "site.log").open("a") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "cwd": self.directory}
            env = environment(self.directory, **self.env)
            self.started.append(subprocess.Popen([*PAUSEDESK, *arguments], env=env, **options))
        return self.started[-1]

    def start(self, *, worker=True):
        (self.directory / "site.log").touch()
        before = len(self.log)
        self.process = self.spawn("serve", f"--port={self.port}", *([] if worker else ["--no-worker"]))
        wait_until(lambda: "Pausedesk is at" in self.log[before:] or self.process.poll() is not None, "serve")
        assert self.process.poll() is None, self.log

    def children(self):
        """The worker, then its runners."""
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self):
        """End all that was started here, at once."""
        for process in self.started:
            if process.poll() is None:
                root = psutil.Process(process.pid)
                for member in [root, *root.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()

    def run(self, *arguments, input=""):
        return pausedesk(*arguments, cwd=self.directory, env=self.env, input=input)

    def token(self, name="ana"):
        done = self.run("token", f"{name}@example.com")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sql(self, query, parameters=None):
        with psycopg.connect(self.database_url, options="-c search_path=pausedesk,public") as connection:
            cursor = connection.execute(query, parameters)
            return cursor.fetchall() if cursor.description else []

    def add_cast(self):
        password = PBKDF2PasswordHasher().encode(PASSWORD, "sample", iterations=1)
        for name, (role, groups) in CAST.items():
            self.sql(
                "INSERT INTO reviews_user (email, role, groups, password, is_active, wants_mail, created_at)"
                " VALUES (%s, %s, %s, %s, true, true, now()) ON CONFLICT DO NOTHING",
                [f"{name}@example.com", role, groups, password],
            )

    def sign_in(self, page, name="ana", path="/"):
        """Follow a link to `path` in the browser, through the sign-in form."""
        page.goto(self.url + path)
        page.get_by_label("Email").fill(f"{name}@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in", exact=True).click()
        page.wait_for_url(lambda url: "/accounts/login/" not in url)


@pytest.fixture
def site(django_db_setup, new_database, tmp_path_factory):
    """Starts `pausedesk serve` with the cast, on a fresh database unless given one.

    `config` is the text of pausedesk.toml or the path of one. `files` are written beside that text.
    """
    sites = []

    def start(config="", *, files=None, env=None, worker=True, database_url=None):
        directory = tmp_path_factory.mktemp("site")
        database_url = database_url or new_database(MIGRATED)
        variables = {"PAUSEDESK_CHECKPOINTS_URL": database_url, "PAUSEDESK_LOG_LEVEL": "debug"}
        if isinstance(config, Path):
            variables["PAUSEDESK_CONFIG"] = str(config)
        else:
            (directory / "pausedesk.toml").write_text(config)
        for name, text in (files or {}).items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        sites.append(Site(directory, database_url, variables | (env or {})))
        sites[-1].start(worker=worker)
        sites[-1].add_cast()
        return sites[-1]

    yield start
    for started in sites:
        started.kill()
        print(started.log)  # shown if the test failed
