"""A database set up by the manual's own SQL, a person at a browser, and nginx."""

import re
import subprocess
import sys
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from urllib.parse import urljoin

import psycopg
import requests

from console.ports import free_port
from console.postgres_binaries import find_binaries
from tests.support.cast import PASSWORD
from tests.support.manual import ROOT, block
from tests.support.postgres import set_up_checkpointer
from tests.support.processes import environment, wait_until

GUIDE = "docs/deploying.md"


class Database:
    """The application owns `agents` and is no superuser. Nothing there is open to other roles."""

    def __init__(self, postgres):
        self.postgres = postgres
        self.owner_url, self.url = (
            f"postgresql://{role}:sample-{role}@127.0.0.1:{postgres.port}/agents"
            for role in ("application", "pausedesk")
        )
        run_sql(postgres.url(), "CREATE ROLE application LOGIN PASSWORD 'sample-application'")
        self.create()
        self.as_admin("REVOKE ALL ON DATABASE agents FROM PUBLIC; REVOKE ALL ON SCHEMA public FROM PUBLIC")
        set_up_checkpointer(self.owner_url)
        self.grant("CREATE ROLE")
        self.as_admin("ALTER ROLE pausedesk PASSWORD 'sample-pausedesk'")

    @property
    def admin_url(self):
        return self.postgres.url("agents")

    def create(self):
        run_sql(self.postgres.url(), "CREATE DATABASE agents OWNER application")

    def grant(self, holding):
        self.as_admin(block(GUIDE, "sql", holding))

    def as_admin(self, query):
        return run_sql(self.admin_url, query)

    def shell(self, holding, directory, **variables):
        """Run one of the manual's shell blocks, and return what it printed."""
        path = f"{Path(sys.executable).parent}:{find_binaries()}:/usr/bin:/bin"
        urls = {"OWNER_URL": self.owner_url, "ADMIN_URL": self.admin_url, "PAUSEDESK_URL": self.url}
        env = environment(directory, PATH=path, PAUSEDESK_CHECKPOINTS_URL=self.url, **urls, **variables)
        command = ["bash", "-ec", block(GUIDE, "sh", holding)]
        done = subprocess.run(command, cwd=directory, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout


def run_sql(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else []


class Person(requests.Session):
    def __init__(self, certificate=True):
        super().__init__()
        self.trust_env, self.verify = False, certificate

    def submit(self, page, action, origin=None, **fields):
        """Send the page's first form to `action`, with the hidden fields that bind it."""
        hidden = re.findall(r'name="(csrfmiddlewaretoken|digest|next)" value="([^"]*)"', page.text)
        form = {name: unescape(value) for name, value in reversed(hidden)} | fields
        origin = origin or urljoin(page.url, "/").rstrip("/")
        return self.post(urljoin(page.url, action), form, headers={"Origin": origin})

    def sign_in(self, link, email="ana@example.com"):
        """Follow a link through the sign-in form."""
        return self.submit(self.get(link), "/accounts/login/", login=email, password=PASSWORD)

    def decide(self, page, verdict="approve", **fields):
        action = re.search(r"/pauses/[\w-]+/verdict/", page.text)[0]
        return self.submit(page, action, verdict=verdict, **fields)


@contextmanager
def nginx(program, directory, port, site_ports):
    """The example config, with only its addresses and paths changed. Yields the plain HTTP port."""
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -keyout privkey.pem -out fullchain.pem"
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), *names.split()]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    plain, text = free_port(), (ROOT / "deploy/nginx.conf").read_text()
    for old, new in {
        "127.0.0.1:8001": f"127.0.0.1:{site_ports[0]}",
        "127.0.0.1:8002": f"127.0.0.1:{site_ports[1]}",
        "listen 80;": f"listen 127.0.0.1:{plain};",
        "listen 443": f"listen 127.0.0.1:{port}",
        "https://desk.example.com": f"https://127.0.0.1:{port}",
        "/etc/ssl/pausedesk": str(directory),
        "/var/log/nginx": str(directory),
    }.items():
        assert old in text
        text = text.replace(old, new)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {directory}/{kind};" for kind in kinds)
    head = f"daemon off; master_process off; pid {directory}/nginx.pid; events {{}}"
    (directory / "nginx.conf").write_text(f"{head} http {{ access_log off; {folders}\n{text}}}")
    with subprocess.Popen([program("nginx"), "-e", "stderr", "-c", directory / "nginx.conf"]) as process:
        try:
            wait_until((directory / "nginx.pid").exists, "nginx")
            yield plain
        finally:
            process.kill()
