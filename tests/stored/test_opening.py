"""What each release stored, in the folders that `make.py` wrote, opens whole."""

import json
import subprocess
from pathlib import Path

import pytest

from console.postgres_binaries import find_binaries
from tests.deploy.support import Person
from tests.support.endurance import Api
from tests.support.processes import wait_until

HERE = Path(__file__).parent
RELEASES = sorted(dump.parent.name for dump in HERE.glob("*/database.dump"))


@pytest.mark.parametrize("release", RELEASES)
def test_its_people_log_signatures_verdicts_and_effects_carry_on(release, site, new_database, tmp_path):
    folder, url = HERE / release, new_database()
    restore = [find_binaries() / "pg_restore", "--exit-on-error", f"--dbname={url}"]
    subprocess.run([*restore, folder / "database.dump"], check=True)
    running = site(HERE / "pausedesk.toml", database_url=url, env={"EFFECTS": str(tmp_path / "effects")})
    ada, ana = Api(running, (folder / "sample-token.txt").read_text().strip()), Api(running, running.token())

    def delivered(thread_id):
        return wait_until(lambda: ana.pauses(thread_id)[0]["status"] == "delivered", thread_id)

    delivered("recorded")
    for api, thread_id in ((ana, "half_signed"), (ada, "pending")):
        assert api.decide(*api.pauses(thread_id))[0] == 202
        delivered(thread_id)
    recovery = f"/pauses/{ada.pauses('in_doubt')[0]['id']}/recovery"
    assert ada.call(recovery, {"task": "continue", "token": ada.call(recovery)[1]["token"]})[0] == 202
    delivered("in_doubt")

    assert (tmp_path / "effects").read_text().splitlines() == [
        "paid recorded Decimal('40.00') for 1",
        "paid half_signed Decimal('25000.00') for 2",
        "paid pending Decimal('40.00') for 1",
        "paid in_doubt Decimal('40.00') for 1",
    ]
    then = [json.loads(line) for line in (folder / "audit.jsonl").read_text().splitlines()]
    now = [json.loads(line) for line in running.run("audit", "export").stdout.splitlines()]
    assert now[: len(then)] == then
    for source in ([], [folder / "audit.jsonl"]):
        assert running.run("audit", "verify", *source, "--head", then[-1]["hash"]).returncode == 0
    with Person() as person:
        assert "4.50" in person.sign_in(f"{running.url}/threads/edited/", "ada@example.com").text
