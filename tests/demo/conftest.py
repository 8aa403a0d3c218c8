import re
import subprocess
from contextlib import suppress

import psutil
import psycopg
import pytest

from tests.support.processes import PAUSEDESK, environment, is_running, wait_until


class Demo:
    """A real `pausedesk demo`, run from `directory` with its home inside it."""

    def __init__(self, directory, command=PAUSEDESK, **variables):
        self.directory, self.command, self.variables = directory, command, variables
        self.data = directory / "home" / "demo"
        self.process = None

    @property
    def log(self):
        return (self.directory / "demo.log").read_text()

    def spawn(self, *arguments):
        with (self.directory / "demo.log").open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "demo", "--port=0", *arguments],
                cwd=self.directory,
                env=environment(self.directory, **self.variables),
                stdout=log,
                stderr=log,
            )

    def start(self, *arguments):
        self.spawn(*arguments)
        wait_until(lambda: "Ctrl-C" in self.log or self.process.poll() is not None, "the demo", 120)
        assert self.process.poll() is None, self.log
        self.link = re.search(r"http\S+/ana/", self.log)[0]
        self.url = self.link.partition("/demo/")[0]
        return self

    def family(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def stop(self, number):
        """Send a signal, and wait for every process of the demo to end."""
        family = self.family()
        self.process.send_signal(number)
        status = self.process.wait(60)
        wait_until(lambda: not any(map(is_running, family)), "its processes to end")
        return status

    def kill(self):
        if self.process and self.process.poll() is None:
            for member in self.family():
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            self.process.wait()

    def sql(self, query):
        postgres = self.data / "postgres"
        port = (postgres / "cluster/data/postmaster.pid").read_text().splitlines()[3]
        password = (postgres / "password").read_text().strip()
        with psycopg.connect(f"postgresql://postgres:{password}@127.0.0.1:{port}/demo") as connection:
            return connection.execute(query).fetchall()


@pytest.fixture(scope="module")
def make_demo(tmp_path_factory):
    made = []

    def make(**options):
        directory = tmp_path_factory.mktemp("demo") / "with a space"
        directory.mkdir()
        made.append(Demo(directory, **options))
        return made[-1]

    yield make
    for demo in made:
        demo.kill()
