"""The real site and worker, under signals."""

import pytest

from tests.support.desk import SAMPLE_CONFIG, WIRE, Application, parse_config
from tests.support.endurance import Api
from tests.support.processes import is_running, wait_until


@pytest.fixture
def served(site, tmp_path):
    running = site(SAMPLE_CONFIG)
    wait_until(lambda: running.sql("SELECT 1 FROM reviews_heartbeat WHERE name = 'watcher'"))
    return (
        running,
        Api(running, running.token()),
        Application(running.agents_url, parse_config(SAMPLE_CONFIG), tmp_path),
    )


def statuses(running):
    return [row[0] for row in running.sql("SELECT status FROM reviews_pause ORDER BY paused_at")]


def test_sigterm_lets_the_step_finish_and_the_next_worker_carries_on(served):
    running, api, application = served
    thread = application.start("nested")
    wait_until(lambda: statuses(running) == ["pending"], "the watcher")
    application.cue("taken-ask", "wait")
    api.decide(api.pauses(thread)[0])
    wait_until(lambda: application.notes("waiting"))
    children = running.children()

    running.process.terminate()
    wait_until(lambda: "Runs are stopping" in running.log)
    application.cue("taken-ask", None)

    assert running.process.wait(20) == 0
    assert not any(map(is_running, children))
    assert (statuses(running), application.notes("effect"), application.notes("tidy")) == (
        ["delivering"],
        [WIRE],
        [],
    )
    running.start()
    wait_until(lambda: statuses(running) == ["delivered"])
    assert [len(application.notes(name)) for name in ("effect", "tidy", "finish")] == [1, 1, 1]
    assert "Traceback" not in running.log


def test_many_slow_runs_go_on_together_and_hold_up_no_other(served):
    running, api, application = served
    application.cue("finish", "wait")
    for _ in range(20):
        api.decide(api.pauses(application.start())[0])
    wait_until(lambda: len(application.notes("waiting")) == 20, "all to be running at once")

    quick = application.start("leaving")
    application.cue(f"finish:{quick}", "go")
    api.decide(api.pauses(quick)[0])

    wait_until(lambda: statuses(running) == ["delivering"] * 20 + ["delivered"])
    application.cue("finish", None)
    wait_until(lambda: statuses(running) == ["delivered"] * 21)
    assert len(application.notes("effect")) == 21


def test_a_graph_that_failed_to_import_for_a_passing_reason_is_loaded_later(site):
    source = "open('service-is-up').close()\nfrom tests.support.graphs import plain\n"
    running = site('[graphs.late]\npath = "late.py:plain"\n', files={"late.py": source})
    wait_until(lambda: running.sql("SELECT 1 FROM reviews_graph WHERE error LIKE '%%FileNotFoundError%%'"))

    (running.directory / "service-is-up").touch()

    assert wait_until(lambda: running.sql("SELECT name FROM reviews_graph WHERE error = ''")) == [("late",)]
