"""The whole way, through the real site and worker."""

from tests.support.desk import SAMPLE_CONFIG, Application, parse_config
from tests.support.processes import wait_until


def test_a_pause_from_another_process_is_listed_and_the_worker_stops_cleanly(site, tmp_path):
    running = site(SAMPLE_CONFIG)
    Application(running.agents_url, parse_config(SAMPLE_CONFIG), tmp_path).start()

    assert wait_until(lambda: running.sql("SELECT graph, status FROM reviews_pause")) == [
        ("plain", "pending")
    ]
    running.process.terminate()
    assert running.process.wait(10) == 0
    assert "Traceback" not in running.log
