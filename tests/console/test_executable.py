import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from console import cli
from console.server import serve
from reviews.config.errors import ConfigError
from tests.support.processes import environment, pausedesk

UNREACHABLE = "%2Fno-such-directory/agents"


def test_help_lists_our_commands_alone(capsys):
    assert cli.main([]) == cli.main(["--version"]) == 0
    out = capsys.readouterr().out
    assert "  adduser " in out
    assert "runserver" not in out
    assert cli.main(["sevre"]) == 2
    assert "Did you mean serve?" in capsys.readouterr().err


def test_the_executable_loads_no_django_until_it_must():
    script = "import sys, console.cli; assert not {'django', 'pydantic', 'psycopg'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("url", "files", "cause"),
    [
        ("", {}, "Set PAUSEDESK_CHECKPOINTS_URL"),
        (
            f"postgresql://me:hunter2@{UNREACHABLE}",
            {},
            "Cannot reach the database in PAUSEDESK_CHECKPOINTS_URL",
        ),
        (f"postgresql://me:hunter2@{UNREACHABLE}?sslmod=x", {}, "CHECKPOINTS_URL: Not a PostgreSQL URL"),
        ("", {"pausedesk.toml": "[graphs.a]\npath = 'a.py:g'\nfromat = 'bool'"}, "Did you mean format?"),
        (
            "",
            {"pausedesk.toml": "[graphs.a]\npath = 'a.py:g'", "reviews.py": ""},
            "reviews.py has the same name",
        ),
    ],
)
def test_a_mistake_is_one_line_without_the_password(tmp_path, url, files, cause):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = pausedesk("serve", cwd=tmp_path, env={"PAUSEDESK_CHECKPOINTS_URL": url})
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause in line
    assert "hunter2" not in line


def test_a_module_that_shadows_ours_is_named(tmp_path):
    (tmp_path / "console.py").touch()
    done = pausedesk("--help", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
    assert f"{tmp_path}/console.py has the same name" in done.stderr


def test_the_users_environment_is_neither_used_nor_changed(tmp_path):
    script = (
        "import os, console.startup as s; before = {**os.environ}; s.setup(); assert os.environ == before"
    )
    env = environment(tmp_path, DJANGO_SETTINGS_MODULE="their.settings", TZ="Asia/Tokyo")
    assert subprocess.run([sys.executable, "-c", script], env=env, cwd=tmp_path).returncode == 0


def test_the_deployment_checks_pass_with_an_https_address(tmp_path):
    env = {
        "PAUSEDESK_BASE_URL": "https://desk.example.com",
        "PAUSEDESK_DATABASE_URL": f"postgres://{UNREACHABLE}",
    }
    done = pausedesk("check", "--deploy", "--fail-level=WARNING", cwd=tmp_path, env=env)
    assert done.stdout == "System check identified no issues (0 silenced).\n", done.stderr


def test_commands_that_start_together_migrate_once_and_leave_the_agents_tables_alone(tmp_path, new_database):
    url = new_database()
    with psycopg.connect(url) as agents:
        agents.execute("CREATE TABLE django_migrations (theirs text)")
    env = {"PAUSEDESK_CHECKPOINTS_URL": f"{url}?options=-csearch_path%3Dpublic"}

    def add(name):
        arguments = ["adduser", f"{name}@Example.com", "--role=admin", "--group=a, b", "--password-stdin"]
        return pausedesk(*arguments, cwd=tmp_path, env=env, input="sample passphrase\r\n")

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(add, ["ana", "omar"]))
    assert [run.stdout for run in runs] == [
        f"Added {name}@example.com (admin).\n" for name in ("ana", "omar")
    ]
    assert sum("Updating the tables" in run.stderr for run in runs) == 1
    with psycopg.connect(url) as agents:
        assert agents.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (1,)
        assert agents.execute("SELECT groups FROM pausedesk.reviews_user").fetchall() == [(["a", "b"],)] * 2


def test_showing_the_migrations_applies_none(tmp_path, new_database):
    done = pausedesk("showmigrations", cwd=tmp_path, env={"PAUSEDESK_CHECKPOINTS_URL": new_database()})
    assert ("[ ] 0001_initial" in done.stdout, "[X]" in done.stdout) == (True, False), done.stderr


def test_the_development_database_refuses_a_port_in_use(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert cli.main(["postgres", f"--port={taken.getsockname()[1]}"]) == 1
    assert "Try another --port" in capsys.readouterr().err


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConfigError, match="already in use"):
        serve(port=taken.getsockname()[1])
