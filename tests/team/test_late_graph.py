"""A pause that is listed before its graph has loaded."""

import pytest

from reviews.config.webhooks import Webhook
from reviews.models import Graph, Pause
from reviews.workflow.links import thread_path
from reviews.workflow.notifying import webhooks
from reviews.workflow.operating import sweep
from reviews.workflow.worker import publish
from tests.team.support import GRAPH, SECRET, age


@pytest.fixture
def desk(make_desk):
    made = make_desk(GRAPH + 'escalate_to = "leads"\n')
    Graph.objects.update(shape=None, error="ImportError")
    assert made.pause().graph == ""
    return made


def load(desk):
    publish(desk.runners.current())
    (pause,) = desk.pending()
    assert (pause.graph, pause.problem) == ("plain", "")


def test_its_reviewers_are_told_once_it_has_a_graph(desk, smtp):
    assert list(smtp.round()) == ["otto"]
    load(desk)

    assert set(smtp.round()) == {"ana", "omar"}


def test_its_graphs_webhook_is_told(desk, receiver, settings, monkeypatch):
    monkeypatch.setenv("SAMPLE_URL", receiver.url)
    monkeypatch.setenv("SAMPLE_SECRET", SECRET)
    hook = Webhook(url_env="SAMPLE_URL", secret_env="SAMPLE_SECRET", graphs=["plain"])
    settings.CONFIG = desk.config.model_copy(update={"webhooks": {"sample": hook}})
    load(desk)
    webhooks.send("sample")

    assert receiver.types == ["pause.opened"]


def test_it_has_not_come_back_and_its_history_tells_of_the_graph(desk, client, ana):
    before = Pause.objects.get()
    load(desk)
    client.force_login(ana)

    assert (Pause.objects.get().digest, Pause.objects.get().revision) == (before.digest, 1)
    assert "This review passed to the graph" in client.get(thread_path(before.thread_id, before.id)).text


def test_it_is_escalated_though_it_turned_stale_without_a_graph(desk):
    age(30)
    sweep.on_timer()
    load(desk)
    sweep.on_timer()

    assert Pause.objects.get().escalated_to == "leads"


def test_its_open_page_says_that_it_has_changed(desk, client, otto):
    client.force_login(otto)
    pause = Pause.objects.get()
    seen = client.get(thread_path(pause.thread_id, pause.id)).context["standing"].mark
    load(desk)

    assert "Review it again" in client.get("/live/", {"pause": pause.id, "seen": seen}).text


def test_an_open_page_says_when_its_graph_loads_again(desk, client, ana):
    load(desk)
    Graph.objects.update(error="ImportError")
    (pause,) = desk.pending()
    assert pause.problem
    client.force_login(ana)
    seen = client.get(thread_path(pause.thread_id, pause.id)).context["standing"].mark
    load(desk)

    assert "Review it again" in client.get("/live/", {"pause": pause.id, "seen": seen}).text
