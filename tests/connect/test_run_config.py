"""LangGraph restores nothing of a run's config, so Pausedesk does."""

import psycopg
import pytest

from tests.connect.dump import dump

CONFIG = {
    "configurable": {"tenant": "north", "retries": 3, "api_key": "sample-key", "db": "pg://u:sample-pw@db"},
    "metadata": {"author": "dana@example.com", "run_id": "1"},
}


@pytest.mark.parametrize("graph", ["restored", "async_restored"])
def test_a_resume_has_the_runs_scalars_and_what_run_config_adds(team, graph, capfd, caplog):
    caplog.set_level("DEBUG", "reviews")
    pause = team.pause(graph, config=CONFIG, context={"tenant": "north"})

    (seen,) = team.carry_out(pause)

    assert seen["configurable"].items() >= (CONFIG["configurable"] | {"bank_login": "sample-login"}).items()
    assert (seen["context"], seen["store"], seen["recursion_limit"]) == ("north", {"rate": 2}, 77)
    assert seen["traced"].items() >= {"author": "dana@example.com", "approver": "ana@example.com"}.items()
    assert "run_id" not in seen["configurable"]
    with psycopg.connect(team.url) as agents:
        assert "sample-login" not in str(agents.execute("SELECT metadata FROM checkpoints").fetchall())
    elsewhere = f"{seen['traced']} {dump()} {capfd.readouterr()} {caplog.text}"
    assert [secret for secret in ("sample-key", "sample-pw", "sample-login") if secret in elsewhere] == []


def test_a_run_config_that_raises_fails_the_pause_before_anything_runs(team):
    pause = team.settle(team.pause("restored"))

    assert (pause.status, team.done(pause)) == ("failed", [])
    assert "KeyError" in pause.reason
