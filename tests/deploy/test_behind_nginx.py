"""Two sites and two workers, started at once on an empty schema, with the least privileges and TLS."""

import json
import random
import re
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from django.conf import settings

from console.ports import free_port
from console.postgres import LocalPostgres
from reviews.workflow.links import thread_path
from tests.deploy.support import GUIDE, Database, Person, nginx
from tests.support.cast import PASSWORD
from tests.support.desk import Application, parse_config
from tests.support.manual import ROOT
from tests.support.processes import Site, wait_until
from tests.team.support import GRAPH, SmtpServer, text

CONFIG = GRAPH + '[graphs.careless]\npath = "tests.deploy.graphs:careless"\nformat = "verdict"\n'
LONG_ID = "".join(random.Random(1).choices("äöü請求書 %", k=900))
READERS = """
    SELECT DISTINCT application_name FROM pg_stat_activity
    WHERE application_name LIKE 'agents-%' AND query_start > '{since}'
"""


@pytest.fixture(scope="module")
def desk(program, tmp_path_factory):
    directory, port, smtp = tmp_path_factory.mktemp("deployment"), free_port(), SmtpServer()
    url = f"https://127.0.0.1:{port}"
    with ExitStack() as stack:
        database = Database(stack.enter_context(LocalPostgres(directory / "postgres", durable=False)))
        smtp.start()
        stack.callback(smtp.stop)

        def machine(name):
            """Each has its own folder and home, and is given no secret key."""
            (directory / name).mkdir()
            (directory / name / "pausedesk.toml").write_text(CONFIG)
            env = {
                "PAUSEDESK_DATABASE_URL": database.url,
                "PAUSEDESK_CHECKPOINTS_URL": f"{database.url}?application_name=agents-{name}",
                "PAUSEDESK_BASE_URL": url,
                "PAUSEDESK_EMAIL_URL": smtp.url,
                "PAUSEDESK_LOG_FORMAT": "json",
            }
            made = Site(directory / name, database.url, env)
            stack.callback(lambda: (made.kill(), print(made.log)))
            return made

        sites, workers = [machine("site1"), machine("site2")], [machine("worker1"), machine("worker2")]
        plain = stack.enter_context(nginx(program, directory, port, [site.port for site in sites]))
        for site in sites:
            site.spawn("serve", "--no-worker", f"--port={site.port}")
        for worker in workers:
            worker.spawn("worker")
        wait_until(lambda: all("Pausedesk is at" in site.log for site in sites), "the sites", 90)
        wait_until(lambda: all("A runner is ready" in worker.log for worker in workers), "the workers", 90)
        sites[0].add_cast()
        yield SimpleNamespace(
            url=url,
            plain_url=f"http://127.0.0.1:{plain}",
            directory=directory,
            database=database,
            smtp=smtp,
            sites=sites,
            workers=workers,
            sql=sites[0].sql,
            application=Application(database.owner_url, parse_config(CONFIG), directory),
        )


@pytest.fixture
def person(desk):
    with Person(str(desk.directory / "fullchain.pem")) as session:
        yield session


def logs(desk):
    return "".join(machine.log for machine in (*desk.sites, *desk.workers))


def reach(desk, thread_id, status):
    query = "SELECT 1 FROM reviews_pause WHERE thread_id = %s AND status = %s"
    wait_until(lambda: desk.sql(query, [thread_id, status]), f"the pause to be {status}")


def test_one_of_them_made_the_tables_and_none_complained(desk):
    assert logs(desk).count("Updating the tables") == 1
    assert not re.search('"level": "(warning|error)"', logs(desk))


def test_the_deployment_checks_pass(desk):
    done = desk.sites[0].run("check", "--deploy", "--fail-level=WARNING")
    assert done.stdout == "System check identified no issues (0 silenced).\n", done.stderr


def test_each_reviewer_gets_one_mail_whose_link_leads_to_one_delivery(desk, person):
    thread_id = desk.application.start(thread_id="mailed/1")

    def mails():
        return [(name, text(mail)) for name, mail in desk.smtp.received if thread_id in text(mail)]

    wait_until(lambda: len(mails()) >= 2, "mail")
    link = re.search(rf"{desk.url}/threads/\S+", mails()[0][1])[0]
    assert person.decide(person.sign_in(link)).status_code == 200
    reach(desk, thread_id, "delivered")

    assert len(desk.application.notes("effect", thread_id)) == 1
    assert sorted(name for name, _ in mails()) == ["ana", "omar"]


def test_a_session_holds_on_both_sites_and_its_cookies_are_for_tls_alone(desk, person):
    page = person.sign_in(f"{desk.plain_url}/account/")

    assert page.url == f"{desk.url}/account/"
    assert [person.get(page.url, allow_redirects=False).status_code for _ in range(4)] == [200] * 4
    served = (desk.directory / "pausedesk.log").read_text().splitlines()[-3:]
    assert {int(line.rpartition(":")[2]) for line in served} == {site.port for site in desk.sites}
    assert {cookie.name: cookie.secure for cookie in person.cookies} == {
        "csrftoken": True,
        "pausedesk_session": True,
    }
    assert page.headers["Strict-Transport-Security"].startswith("max-age=")
    assert person.get(desk.url + re.search(r'/static/[^"]+\.css', page.text)[0]).status_code == 200


def test_a_password_link_from_a_workers_machine_works_and_is_not_logged(desk, person):
    link = desk.workers[0].run("adduser", "new@example.com", "--role=reviewer").stdout.split()[-1]
    form = person.get(link)
    done = person.submit(form, form.url, new_password1=PASSWORD, new_password2=PASSWORD)

    assert "Your password is set" in done.text
    assert "no longer works" in person.get(link).text
    assert link.split(".")[-1].strip("/") not in logs(desk) + (desk.directory / "pausedesk.log").read_text()


def test_a_verdict_from_another_origin_or_without_its_token_is_refused(desk, person):
    thread_id = desk.application.start()
    page = person.sign_in(desk.url + thread_path(thread_id))

    assert person.decide(page, origin="https://elsewhere.example.com").status_code == 403
    assert person.decide(page, csrfmiddlewaretoken="").status_code == 403
    reach(desk, thread_id, "pending")


def test_any_thread_id_survives_the_proxy_and_signing_in(desk, person):
    odd = ["a/b//c/", "../up", "50%2F50 + tax?x=1#y", "請求書;1", "two\nlines", LONG_ID]
    for number, thread_id in enumerate(odd):
        desk.application.start(thread_id=thread_id, payload={"action": "pay", "mark": f"odd-{number}"})
        link = desk.url + thread_path(thread_id)
        person.cookies.clear()
        page = person.sign_in(link)
        assert (page.status_code, page.url) == (200, link)
        assert f"odd-{number}" in page.text


def test_a_body_up_to_the_limit_gets_through_and_a_larger_one_is_refused_with_a_page(desk, person):
    thread_id = desk.application.start()
    page, limit = person.sign_in(desk.url + thread_path(thread_id)), settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    assert "Nothing was changed" in person.decide(page, padding="x" * limit).text
    assert person.decide(page, padding="x" * (limit - 1000)).status_code == 200
    reach(desk, thread_id, "delivered")


def test_the_probes_are_public_and_the_metrics_of_the_manuals_alerts_are_not(desk, person):
    for path in ("/healthz", "/readyz"):
        assert person.get(desk.url + path).text == person.get(desk.sites[0].url + path).text == "ok\n"
    assert person.get(f"{desk.url}/metrics").status_code == 401

    bearer = {"Authorization": f"Bearer {desk.sites[0].token('audrey')}"}
    figures = person.get(f"{desk.url}/metrics", headers=bearer).text
    alerts = re.findall(r"(?m)^\| `(pausedesk_\w+)", (ROOT / GUIDE).read_text())
    assert alerts
    assert set(alerts) <= set(re.findall(r"(?m)^\w+", figures))
    assert "pausedesk_healthy 1.0" in figures


def test_the_images_health_check_tells_a_site_from_none(desk):
    line = re.search(r"HEALTHCHECK.*?CMD (.*?)\n", (ROOT / "Dockerfile").read_text(), re.S)[1]

    def check(port):
        arguments = [word.replace("8000", str(port)) for word in json.loads(line)[1:]]
        return subprocess.run([sys.executable, *arguments], capture_output=True).returncode

    assert (check(desk.sites[0].port), check(free_port())) == (0, 1)


def test_the_logs_are_json_with_no_payload_or_secret_whatever_a_graph_prints(desk, person):
    thread_id = desk.application.start("careless", payload={"action": "pay", "iban": "SAMPLE4711"})
    person.decide(person.sign_in(desk.url + thread_path(thread_id)), notes="SAMPLE4712")
    person.get(f"{desk.url}/?q=SAMPLE4711")
    wait_until(lambda: '"outcome": "failed"' in logs(desk), "the run to fail")

    ((key,),) = desk.sql("SELECT value FROM reviews_secretkey")
    written = logs(desk) + (desk.directory / "pausedesk.log").read_text()
    for secret in ("SAMPLE471", "sample-pausedesk", PASSWORD, key, person.cookies["pausedesk_session"]):
        assert secret not in written
    lines = [json.loads(line) for worker in desk.workers for line in worker.log.splitlines()]
    assert any("A graph wrote output" in line["message"] for line in lines)


def test_workers_clean_up_expired_sign_ins_and_old_jobs(desk):
    timers = "SELECT DISTINCT task_name FROM procrastinate_periodic_defers WHERE task_name ~ 'clean_up'"
    wait_until(lambda: len(desk.sql(timers)) == 2, "both timers to fire")
    desk.sql(
        """INSERT INTO django_session VALUES ('old', '', now()), ('live', '', now() + interval '1 hour');
        INSERT INTO procrastinate_jobs (queue_name, task_name, status) VALUES ('default', 'old', 'failed');
        INSERT INTO procrastinate_events (job_id, type, at)
        SELECT id, 'failed', now() - interval '2 days' FROM procrastinate_jobs WHERE task_name = 'old';
        INSERT INTO procrastinate_jobs (queue_name, task_name, args)
        SELECT 'default', unnest(ARRAY['clean_up_jobs', 'clean_up_tables']), '{"timestamp": 0}'"""
    )
    left = "SELECT 1 FROM procrastinate_jobs WHERE task_name ~ 'old|clean_up' OR status = 'succeeded'"
    wait_until(lambda: not desk.sql(left), "the jobs to go")

    assert desk.sql("SELECT session_key FROM django_session WHERE length(session_key) < 9") == [("live",)]


def test_one_worker_watches_and_the_others_carry_on_without_it_and_a_site(desk, person):
    """Last, as it kills two of the four."""
    ((since,),) = desk.sql("SELECT now()")
    read = "SELECT 1 FROM reviews_heartbeat WHERE name = 'watcher' AND ok_at > %s + interval '2 seconds'"
    wait_until(lambda: desk.sql(read, [since]), "some rounds of watching")
    ((watching,),) = desk.sql(READERS.format(since=since))

    next(worker for worker in desk.workers if watching.endswith(worker.directory.name)).kill()
    desk.sites[0].kill()
    thread_id = desk.application.start()
    reach(desk, thread_id, "pending")
    person.decide(person.sign_in(desk.url + thread_path(thread_id)))
    reach(desk, thread_id, "delivered")
