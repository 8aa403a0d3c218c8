import signal
import socket
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from tests.support.processes import is_running, pausedesk, wait_until

WITHOUT_LANGCHAIN = "import sys, pausedesk; sys.modules['langchain'] = None; pausedesk.main()"
THREADS = "SELECT DISTINCT thread_id FROM checkpoints ORDER BY 1"


def test_a_busy_port_is_refused_before_anything_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        done = pausedesk("demo", "--port", busy.getsockname()[1], cwd=tmp_path)

    assert done.returncode == 1
    assert "Address already in use. Try another --port." in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_home_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "home").touch()
    done = pausedesk("demo", "--port=0", cwd=tmp_path)

    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert str(tmp_path / "home") in done.stderr


def test_it_survives_an_interrupted_first_start_and_kill_9_and_needs_no_langchain(make_demo):
    demo = make_demo(command=[sys.executable, "-P", "-c", WITHOUT_LANGCHAIN])
    demo.spawn()
    wait_until((demo.data / "pausedesk.toml").exists, "seeding to begin")
    assert demo.stop(signal.SIGINT) == 0
    assert "Traceback" not in demo.log

    demo.start()
    threads, old_link = demo.sql(THREADS), demo.link.removeprefix(demo.url)
    assert len(threads) == 22
    assert "LangChain is not installed" in demo.log

    second = pausedesk("demo", "--port=0", "--fresh", cwd=demo.directory)
    assert (second.returncode, second.stderr.count("\n")) == (1, 1)
    assert "Another Pausedesk is using" in second.stderr

    # Without the shell that guards it, PostgreSQL is left as an orphan.
    family = demo.family()
    next(member for member in family if member.name() == "sh").kill()
    demo.process.kill()
    demo.process.wait()
    demo.start()
    wait_until(lambda: not any(map(is_running, family)), "the first run's processes to end")
    assert demo.sql(THREADS) == threads
    assert "Setting up" not in demo.log
    with pytest.raises(HTTPError, match="403") as refusal:
        urlopen(demo.url + old_link)
    refusal.value.close()

    assert demo.stop(signal.SIGTERM) == 0
