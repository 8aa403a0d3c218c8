"""docs/first-graph.md, command by command.

With INSTALL_FROM set to a wheel or a git URL, uv really installs that. Otherwise this checkout stands in.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from console.ports import free_port
from tests.deploy.support import Person, run_sql
from tests.support.cast import PASSWORD
from tests.support.manual import ROOT, block, blocks
from tests.support.processes import environment, wait_until

PAGE = "docs/first-graph.md"
DELIVERED = "SELECT 1 FROM pausedesk.reviews_pause WHERE status = 'delivered'"
SOURCE = os.environ.get("INSTALL_FROM")
NO_INSTALL = f"""
    PATH="{Path(sys.executable).parent}:$PATH"
    uv() {{ case $1 in init) mkdir "${{@: -1}}" ;; run) exec "${{@:2}}" ;; esac; }}
"""


class Terminal(ExitStack):
    def __init__(self, directory):
        super().__init__()
        self.directory, self.env, self.exports = directory, environment(directory), ""
        self.env.pop("VIRTUAL_ENV", None)

    def open(self, line):
        command = ["bash", "-ec", f"{'' if SOURCE else NO_INSTALL}\n{self.exports}\n{line}"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return self.enter_context(subprocess.Popen(command, cwd=self.directory, env=self.env, **pipes))

    def run(self, line, typed=""):
        process = self.open(line)
        printed, _ = process.communicate(typed)
        assert process.returncode == 0, line
        return printed

    def start(self, line, until):
        process = self.open(line)
        self.callback(process.terminate)
        return next(printed for printed in process.stdout if printed.startswith(until))


@pytest.mark.timeout(400)
def test_a_newcomer_gets_from_an_empty_folder_to_a_delivered_verdict(tmp_path):
    make, database, run, connect = blocks(PAGE, "sh")
    init, adduser, serve = connect.splitlines()
    project, port = tmp_path / "refunds", free_port()
    with Terminal(tmp_path) as terminal, Person() as person:
        terminal.run(make.replace("../pausedesk[demo]", f"pausedesk[demo] @ {SOURCE}"))
        terminal.directory = project
        terminal.exports = terminal.start(f"{database.strip()} --port 0", until="export ")
        (project / "agent.py").write_text(block(PAGE, "python"))
        terminal.run(run)
        terminal.run(init)
        terminal.run(f"{adduser} --password-stdin", PASSWORD)
        url = terminal.start(f"{serve} --port {port}", until="Pausedesk is at").split()[-1]

        person.sign_in(url, "you@example.com")
        inbox = wait_until(lambda: "/threads/refund-" in (page := person.get(url).text) and page, "the pause")
        review = person.get(f"{url}threads/refund-{inbox.partition('/threads/refund-')[2][:6]}/")
        assert person.get(f"{url}static/pausedesk.css").status_code == 200
        person.decide(review)
        wait_until(lambda: run_sql(terminal.exports.strip().partition("=")[2], DELIVERED), "the delivery")

    assert (project / "refunds.txt").read_text() == block(PAGE, "text")
    if SOURCE:
        (installed,) = project.glob(".venv/lib/*/site-packages")
        assert [name for name in packaged_files() if not (installed / name).exists()] == []


def packaged_files():
    command = ["git", "ls-tree", "-r", "--name-only", "HEAD", "console", "reviews", "static", "templates"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [f"console/{name}" if name.startswith(("static", "templates")) else name for name in names]


def test_the_readme_connects_a_graph_with_the_same_commands():
    lines = block("README.md", "sh", "pausedesk init").splitlines()

    assert lines[-3:] == block(PAGE, "sh", "pausedesk init").splitlines()
