"""Webhooks, as a real receiver sees them."""

import json
from datetime import timedelta

import pytest
from pydantic import ValidationError
from standardwebhooks import Webhook as Verifier

from reviews.config.webhooks import Webhook
from reviews.models import Event, Outlet
from reviews.payloads.choices import ActionChoice
from reviews.workflow.notifying import outlets, webhooks
from reviews.workflow.operating import figures
from tests.support.desk import parse_config
from tests.team.support import SECRET, copies, make_due, overtaken


@pytest.fixture
def hook(desk, receiver, settings, monkeypatch, no_wait):
    """Configures the webhook "sample", and returns the function that sends it what is due."""
    monkeypatch.setenv("SAMPLE_URL", receiver.url)
    monkeypatch.setenv("SAMPLE_SECRET", SECRET)

    def configure(**keys):
        hooks = {"sample": Webhook(url_env="SAMPLE_URL", secret_env="SAMPLE_SECRET", **keys)}
        settings.CONFIG = desk.config = desk.config.model_copy(update={"webhooks": hooks})
        return lambda: (make_due(), webhooks.send("sample"))

    return configure


def test_events_arrive_signed_in_order_once_and_without_values(desk, hook, receiver):
    send = hook(graphs=["plain"])
    pause = desk.settle(desk.pause(), notes="a private note")
    desk.pause("nested")
    send()
    send()

    assert receiver.types == ["pause.opened", "pause.decided", "pause.delivered"]
    decided = [Verifier(SECRET).verify(body, headers) for headers, body in receiver.requests][1]["data"]
    assert (decided["pause_id"], decided["verdict"]) == (str(pause.id), "approve")
    assert decided["approvers"] == ["ana@example.com"]
    for private in ("Sample Supplies", "40.00", "a private note"):
        assert private not in json.dumps(receiver.bodies)


def test_a_refused_event_is_tried_again_under_one_id_and_no_redirect_is_followed(desk, hook, receiver):
    send = hook()
    desk.pause()
    for receiver.status in (500, 302):
        send()
    webhooks.send("sample")  # not due yet
    assert Outlet.objects.get().error == "It answered with status 302. Redirects are not followed."

    receiver.status = 200
    send()

    assert len(receiver.requests) == 3
    assert len({headers["Webhook-Id"] for headers, _ in receiver.requests}) == 1
    assert Outlet.objects.get().failures == 0


def test_an_operator_can_skip_the_event_that_holds_up_the_rest(desk, hook, receiver, client, otto):
    send = hook()
    desk.settle(desk.pause())
    receiver.status = 400
    send()
    client.force_login(otto)
    assert "status 400" in client.get("/ops/").text

    form = {"webhook": "sample", "cursor": Outlet.objects.get().cursor}
    assert [client.post("/ops/skip/", form).status_code for _ in range(2)] == [302, 409]
    receiver.status = 200
    send()

    assert receiver.types == ["pause.opened", "pause.decided", "pause.delivered"]
    assert Event.objects.get(kind="webhook_skipped").actor == otto.email


def test_a_worker_that_was_overtaken_does_not_send_the_rest_again(desk, hook, receiver):
    send = hook()
    desk.settle(desk.pause())

    with overtaken(send) as may_go_on:
        webhooks.send("sample", may_go_on)

    assert receiver.types == ["pause.opened", "pause.decided", "pause.delivered"]


def test_a_burst_is_one_digest_that_swallows_no_verdict(desk, hook, receiver):
    send, pause = hook(), desk.pause()
    copies(pause, 300)
    desk.settle(pause)
    send()

    assert receiver.types == ["digest", "pause.decided", "pause.delivered"]
    assert receiver.bodies[0]["data"]["counts"] == {"pause.opened": 301}


def test_a_new_webhook_is_not_sent_the_history(desk, hook, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "LOOK_BACK", timedelta(0))
    send, pause = hook(events=["opened", "decided"]), desk.pause()
    send()
    desk.settle(pause)
    send()

    assert receiver.types == ["pause.decided"]


def test_slack_gets_text_that_mentions_nobody_and_one_message_for_a_burst(desk, hook, receiver, monkeypatch):
    desk.configure("plain", notify_values=True, preview="Pay {payee}")
    send = hook(form="slack")
    pause = desk.pause(thread_id="plain/<!here>|\n", payload={"action": "pay", "payee": "<!channel>\n*R&D*"})
    send()
    copies(pause, 10)
    with monkeypatch.context() as patch:
        patch.setattr(outlets, "QUIET", timedelta(seconds=20))
        send()
        assert len(receiver.requests) == 1
    send()

    one, burst = receiver.bodies
    assert "<!" not in json.dumps(one)
    assert one["blocks"][0]["text"]["type"] == "plain_text"
    assert one["text"].splitlines()[0] == "To review: Pay &lt;!channel&gt; *R&amp;D*"
    assert len(one["text"].splitlines()) == 3
    assert burst["text"].startswith("10 updates")


def test_a_batch_that_was_partly_rejected_says_so(desk, hook, receiver):
    send = hook(form="slack", events=["decided"])
    names = ("pay", "ship")
    pause = desk.pause(
        payload={
            "action_requests": [{"name": name, "args": {}} for name in names],
            "review_configs": [{"action_name": n, "allowed_decisions": ["approve", "reject"]} for n in names],
        }
    )
    desk.decide(pause, actions=(ActionChoice("approve"), ActionChoice("reject")))
    send()

    assert "partly approved by ana@example.com" in receiver.bodies[0]["text"]
    assert figures.verdicts().overall.rejected == 1


def test_a_wrong_variable_is_named_and_never_quoted(desk, hook, receiver, monkeypatch):
    send = hook()
    desk.pause()
    for name, value, said in [
        ("SAMPLE_SECRET", "", "SAMPLE_SECRET is not set"),
        ("SAMPLE_SECRET", "hunter2", "SAMPLE_SECRET must hold"),
        ("SAMPLE_URL", "hunter2", "SAMPLE_URL: write it as"),
    ]:
        monkeypatch.setenv(name, value)
        send()
        assert said in Outlet.objects.get().error
        assert "hunter2" not in Outlet.objects.get().error
    assert receiver.requests == []


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('url = "https://example.com"', "secret_env must name"),
        ('url = "https://example.com"\nform = "slack"', "is a secret"),
        (f'url_env = "A"\nsecret_env = "{SECRET}"', "name of an environment variable"),
        ('url = "ftp://example.com"\nsecret_env = "A"', "write it as https"),
        ('url_env = "A"\nsecret_env = "B"\ngraphs = ["typo"]', "typo, which is not in this file"),
    ],
)
def test_config_refuses_a_webhook_that_is_unsigned_leaks_or_cannot_work(keys, said):
    with pytest.raises(ValidationError, match=said):
        parse_config(f"[webhooks.sample]\n{keys}")
