import pytest
import requests
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from reviews.models import Role, User
from reviews.workflow import release
from reviews.workflow.accounts import people
from tests.support.processes import wait_until

SAID = "A newer release of Pausedesk has migrated this database (9999_later)"


def test_a_process_that_outlives_an_upgrade_changes_nothing_unless_the_migration_allows_it(ada):
    MigrationRecorder(connection).record_applied("reviews", "9998_an_index_compatible")
    people.add(ada, "lee@example.com", Role.REVIEWER)
    MigrationRecorder(connection).record_applied("reviews", "9999_later")

    with pytest.raises(release.Outdated, match="9999_later"):
        people.add(ada, "kim@example.com", Role.REVIEWER)

    assert set(User.objects.values_list("email", flat=True)) == {ada.email, "lee@example.com"}


def test_an_older_release_stops_its_worker_leaves_the_load_balancer_and_does_not_start(site):
    desk = site()
    wait_until(lambda: desk.sql("SELECT 1 FROM reviews_heartbeat"))
    desk.sql("INSERT INTO django_migrations (app, name, applied) VALUES ('reviews', '9999_later', now())")

    assert requests.get(f"{desk.url}/readyz").status_code == 503
    wait_until(lambda: "The worker exited" in desk.log)
    assert SAID in desk.log
    refused, doctor = desk.run("worker"), desk.run("doctor")
    assert (refused.returncode, refused.stderr.count("\n"), SAID in refused.stderr) == (1, 1, True)
    assert "FAIL" in doctor.stdout.partition("older than its tables")[0].splitlines()[-1]
