import os
import signal
import stat
import subprocess
import sys

import psutil
import psycopg
import pytest

from console import postgres_binaries
from console.postgres import LocalPostgres, PostgresError
from tests.support.processes import is_running, wait_until

LAUNCHER = """
import pathlib, sys
from console.postgres import LocalPostgres
LocalPostgres(pathlib.Path(sys.argv[1]), durable=False).start()
print("up", flush=True)
input()
"""


def one(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def server_in(directory):
    return psutil.Process(int((directory / "cluster/data/postmaster.pid").read_text().split()[0]))


def test_it_keeps_data_through_a_crash_in_a_private_directory_with_a_space(tmp_path):
    tmp_path.chmod(0o700)
    with LocalPostgres(tmp_path / "my home", durable=False) as cluster:
        url = cluster.create_database("kept")
        with psycopg.connect(url) as connection:
            connection.execute("CREATE TABLE words AS SELECT lower('ÄÖ') AS word")
        cluster.restart(immediate=True)
        assert one(url, "SELECT word FROM words") == "äö"
        assert one(url, "SHOW listen_addresses") == "127.0.0.1"
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(url, password="another")
        with pytest.raises(PostgresError, match="Another Pausedesk is using"):
            LocalPostgres(cluster.directory).start()
        server = server_in(cluster.directory)
    assert not is_running(server)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


@pytest.mark.parametrize("guard_survives", [True, False])
def test_a_killed_launcher_leaves_no_server_or_one_that_is_taken_over(tmp_path, guard_survives):
    command = [sys.executable, "-c", LAUNCHER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        assert launcher.stdout.readline() == b"up\n"
        orphan = server_in(tmp_path)
        (guard,) = set(psutil.Process(launcher.pid).children()) - {orphan}
        if not guard_survives:
            guard.kill()
        os.kill(launcher.pid, signal.SIGKILL)
    if guard_survives:
        wait_until(lambda: not is_running(orphan), "the server to stop")
    with LocalPostgres(tmp_path, durable=False) as cluster:
        assert one(cluster.url(), "SELECT 1") == 1
        assert not is_running(orphan)


def test_a_stale_record_never_signals_the_process_that_has_its_id_now(own_postgres):
    record = own_postgres.directory / "cluster/data/postmaster.pid"
    _, rest = record.read_text().split("\n", 1)
    own_postgres.stop()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        record.write_text(f"{bystander.pid}\n{rest}")
        own_postgres.start()
        assert bystander.poll() is None


def test_the_bundled_binaries_serve_where_the_machine_has_none(tmp_path, monkeypatch):
    monkeypatch.setattr(postgres_binaries, "installed", list)
    assert postgres_binaries.BUNDLE in postgres_binaries.find_binaries().parts
    with LocalPostgres(tmp_path, durable=False) as cluster:
        assert one(cluster.url(), "SELECT 1") == 1
    monkeypatch.setattr(postgres_binaries, "bundled", list)
    with pytest.raises(PostgresError, match="which wrote this data, was not found"):
        cluster.start()
