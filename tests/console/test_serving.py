import os
import signal
import sys

import psutil
import pytest
import requests

from console.supervisor import Supervisor
from tests.support.cast import PASSWORD
from tests.support.postgres import set_up_checkpointer
from tests.support.processes import is_running, wait_until

CHILD = """
import os, pathlib, signal, sys, time
def finish(*_):
    time.sleep(0.2)
    pathlib.Path(sys.argv[1], "finished").touch()
    sys.exit()
signal.signal(signal.SIGTERM, finish)
pathlib.Path(sys.argv[1], f"{os.getpid()}.pid").touch()
sys.stdin.read()
"""


def test_a_dead_child_is_replaced_and_a_live_one_is_waited_for(tmp_path):
    with Supervisor([sys.executable, "-c", CHILD, str(tmp_path)], os.environ):
        (first,) = wait_until(lambda: list(tmp_path.glob("*.pid")))
        os.kill(int(first.stem), signal.SIGKILL)
        (second,) = wait_until(lambda: set(tmp_path.glob("*.pid")) - {first})
    assert (tmp_path / "finished").exists()
    assert not psutil.pid_exists(int(second.stem))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_serve(site, number):
    desk = site()
    wait_until(lambda: desk.sql("SELECT name FROM reviews_heartbeat"), "the worker")
    children = desk.children()
    desk.process.send_signal(number)
    assert desk.process.wait(30) == (0 if number == signal.SIGTERM else -number)
    assert children
    wait_until(lambda: not any(map(is_running, children)), "the worker to stop")
    assert "Traceback" not in desk.log


def sign_in(session, url, email, password, **options):
    token = session.get(f"{url}/accounts/login/", **options).cookies["csrftoken"]
    form = {"login": email, "password": password, "csrfmiddlewaretoken": token}
    return session.post(
        f"{url}/accounts/login/", form, cookies={"csrftoken": token}, allow_redirects=False, **options
    )


def test_an_outage_is_a_quick_503_and_the_site_outlives_it(site, own_postgres):
    desk = site(database_url=set_up_checkpointer(own_postgres.url()), worker=False)
    with requests.Session() as session:
        sign_in(session, desk.url, "ana@example.com", PASSWORD)
        own_postgres.restart(immediate=True)
        assert "Your account" in session.get(f"{desk.url}/account/").text

        own_postgres.stop(immediate=True)
        down = session.get(f"{desk.url}/account/", timeout=15)
        assert (down.status_code, down.headers["Retry-After"]) == (503, "5")
        assert "The database cannot be reached" in down.text
        assert session.get(f"{desk.url}/healthz").status_code == 200

        own_postgres.start()
        assert session.get(f"{desk.url}/readyz").status_code == 200
        assert "Your account" in session.get(f"{desk.url}/account/").text
    assert "Traceback" not in desk.log


def test_behind_a_proxy_cookies_are_secure_and_each_client_is_throttled_apart(site):
    desk = site(env={"PAUSEDESK_BASE_URL": "https://desk.example.com"}, worker=False)

    def attempt(forwarded_for, password=""):
        headers = {"X-Forwarded-For": forwarded_for, "Origin": "https://desk.example.com", "Host": "upstream"}
        with requests.Session() as session:
            return sign_in(session, desk.url, "ana@example.com", password, headers=headers)

    # The proxy appends the address that it saw. What comes before that is the client's own claim.
    assert [attempt(f"198.51.100.{n}, 192.0.2.1").status_code for n in range(31)] == [200] * 30 + [429]
    other = attempt("192.0.2.2", PASSWORD)
    assert other.status_code == 302
    assert [cookie.secure for cookie in other.cookies if cookie.name == "pausedesk_session"] == [True]
    assert other.headers["Strict-Transport-Security"].startswith("max-age=31536000")
