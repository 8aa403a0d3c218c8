"""Mail, webhooks and the sweep, through the real executable."""

from collections import Counter

from standardwebhooks import Webhook as Verifier

from tests.support.desk import Application, parse_config
from tests.support.processes import wait_until
from tests.team.support import GRAPH, SECRET


def test_two_workers_tell_of_each_thing_once_and_end_an_expired_thread(site, smtp_server, receiver, tmp_path):
    config = f"""{GRAPH}
        actions.quick.expire_after = "1s"
        [webhooks.sample]
        url = "{receiver.url}"
        secret_env = "SAMPLE_SECRET"
    """
    running = site(
        config, files={".env": f"SAMPLE_SECRET={SECRET}"}, env={"PAUSEDESK_EMAIL_URL": smtp_server.url}
    )
    running.spawn("worker")
    wait_until(lambda: len(running.sql("SELECT id FROM procrastinate_workers")) == 2, "both workers")
    application = Application(running.agents_url, parse_config(config), tmp_path)
    for _ in range(3):
        application.start()
    wait_until(lambda: len(smtp_server.received) >= 2, "mail")
    expiring = application.start(payload={"action": "quick"})
    wait_until(lambda: "pause.ended" in receiver.types, "the thread to expire")

    told = [name for name, message in smtp_server.received if "plain/1" in message.as_string()]
    assert sorted(told) == ["ana", "omar"]
    assert Counter(receiver.types) == {"pause.opened": 4, "pause.ended": 1}
    assert Verifier(SECRET).verify(*reversed(receiver.requests[-1]))["data"]["thread_id"] == expiring
    assert application.notes("received") == []
    assert "Traceback" not in running.log


def test_the_command_ends_a_thread_that_no_worker_has_ever_seen(site, tmp_path):
    running = site(GRAPH, worker=False)
    application = Application(running.agents_url, parse_config(GRAPH), tmp_path)
    thread_id = application.start()

    done = running.run("sweep", "--older-than", "0s", "--end")

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("1 stale pause: 1 ended.\n")
    assert application.call(thread_id, "get_state").tasks == ()
    assert application.notes("received") == application.notes("finish") == []
