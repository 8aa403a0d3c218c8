"""A Django project outside the checkout, from `pausedesk init` to a resumed run, through the real site."""

import json
import subprocess
import sys
from urllib.request import Request, urlopen

from psycopg.conninfo import conninfo_to_dict

from tests.connect.conftest import write
from tests.support.postgres import MIGRATED
from tests.support.processes import pausedesk, wait_until

# Run as a script, so its checkpoints name the class `__main__.Order`.
SCRIPT = """\
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

@dataclass
class Order:
    amount: int

class State(TypedDict):
    order: Order

def pay(state):
    if interrupt({"action": "pay", "amount": state["order"].amount}):
        Path("paid").write_text(f"{state['order']} {isinstance(state['order'], Order)}")

graph = StateGraph(State).add_node(pay).add_edge(START, "pay")

if __name__ == "__main__":
    with PostgresSaver.from_conn_string(sys.argv[1]) as saver:
        graph.compile(saver).invoke({"order": Order(40)}, {"configurable": {"thread_id": "order-1"}})
"""
FOUR_LINES = '[graphs.payments]\npath = "payments.py:graph"\nformat = "bool"\nreviewers = ["brokers"]\n'
DJANGO_PROJECT = {
    "manage.py": """\
import os, sys
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "store.settings")
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)
""",
    "store/__init__.py": "",
    "store/models.py": """\
from django.db import models

class Refund(models.Model):
    approver = models.TextField()
""",
    "store/refunds.py": """\
from typing import TypedDict
from django.contrib.auth.models import User
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from store.models import Refund

class State(TypedDict):
    customer: str

async def refund(state):
    customer = await User.objects.aget(username=state["customer"])
    verdict = interrupt({"action": "refund", "customer": customer.email})
    if verdict["approved"]:
        await Refund.objects.acreate(approver=verdict["approver"])

def close(state):
    User.objects.update(is_active=False)

graph = StateGraph(State).add_sequence([refund, close]).add_edge(START, "refund")
""",
}
START_REFUNDS = """\
import asyncio
from django.core.management import call_command
call_command("migrate", run_syncdb=True, verbosity=0)
from django.contrib.auth.models import User
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from store.refunds import graph
User.objects.create(username="dana", email="dana@example.com")

async def start():
    async with AsyncPostgresSaver.from_conn_string({url!r}) as saver:
        for thread_id in "12":
            await graph.compile(saver).ainvoke(dict(customer="dana"), dict(thread_id=thread_id))

asyncio.run(start())
"""


def approve(site, token):
    """Approve the oldest pause through the API, wait for its delivery, and return what was shown."""
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(path, body=None):
        request = Request(f"{site.url}/api/v1/pauses{path}", body and json.dumps(body).encode(), headers)
        with urlopen(request) as response:
            return json.load(response)

    listed = wait_until(lambda: call("")["items"], "a pause")[0]
    pause = call(f"/{listed['id']}")
    call(f"/{pause['id']}/verdict", {"verdict": "approve", "digest": pause["digest"]})
    wait_until(lambda: call(f"/{pause['id']}")["status"] != "delivering", "the delivery")
    assert call(f"/{pause['id']}")["status"] == "delivered"
    return pause["payload"]


def test_a_script_is_reviewed_and_resumed_with_four_lines_of_config(site):
    # A graph that needs no Django is not held up by a variable that was meant for another project.
    running = site(
        FOUR_LINES, files={"payments.py": SCRIPT}, env={"DJANGO_SETTINGS_MODULE": "other.settings"}
    )
    subprocess.run([sys.executable, "payments.py", running.agents_url], cwd=running.directory, check=True)

    assert approve(running, running.token()) == {"action": "pay", "amount": 40}
    assert (running.directory / "paid").read_text() == "Order(amount=40) True"


def test_a_graph_uses_its_own_django_models_in_the_same_database(site, new_database, tmp_path):
    url = new_database(MIGRATED)
    options = conninfo_to_dict(url, application_name="store")
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": options.pop("dbname"), "OPTIONS": options}
    apps = ["django.contrib.auth", "django.contrib.contenttypes", "store"]
    settings = f"DATABASES = dict(default={database})\nINSTALLED_APPS = {apps}\nSECRET_KEY = 'sample'\n"
    write(tmp_path, {**DJANGO_PROJECT, "store/settings.py": settings})
    subprocess.run(
        [sys.executable, "manage.py", "shell", "-c", START_REFUNDS.format(url=url)], cwd=tmp_path, check=True
    )

    assert pausedesk("init", "store/refunds.py:graph", cwd=tmp_path).returncode == 0
    config = tmp_path / "pausedesk.toml"
    config.write_text(config.read_text().replace('# format = "..."', 'format = "verdict"'))
    running = site(config, database_url=url)
    token = running.token()

    assert approve(running, token) == {"action": "refund", "customer": "dana@example.com"}
    assert running.sql(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'store'"
    )
    approve(running, token)
    assert running.sql("SELECT approver FROM public.store_refund") == [("ana@example.com",)] * 2
    assert running.sql("SELECT username, is_active FROM public.auth_user") == [("dana", False)]
