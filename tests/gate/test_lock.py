import asyncio

import psycopg
import pytest

from reviews.gate import ThreadBusy, thread_lock
from reviews.gate.lock import lock_key


def worker_can_lock(url, thread_id):
    with psycopg.connect(url) as worker:
        return worker.execute("SELECT pg_try_advisory_xact_lock(%s)", [lock_key(thread_id)]).fetchone()[0]


def test_the_key_is_the_same_in_every_process_and_version():
    assert lock_key("a") == -1012566165786159593


def test_the_lock_keeps_a_worker_off_that_thread_until_the_block_ends(agents_url):
    with thread_lock("t"):
        assert not worker_can_lock(agents_url, "t")
        assert worker_can_lock(agents_url, "another")
    assert worker_can_lock(agents_url, "t")


def test_an_error_in_an_async_block_releases_it(agents_url):
    async def fail():
        async with thread_lock("t"):
            assert not worker_can_lock(agents_url, "t")
            raise KeyError

    with pytest.raises(KeyError):
        asyncio.run(fail())
    assert worker_can_lock(agents_url, "t")


@pytest.mark.parametrize("timeout", [0, 0.05])
def test_the_wait_for_a_worker_ends_with_a_clear_error(timeout, agents_url):
    async def wait():
        async with thread_lock("t", timeout=timeout):
            pass

    with psycopg.connect(agents_url) as worker:
        worker.execute("SELECT pg_advisory_lock(%s)", [lock_key("t")])
        with pytest.raises(ThreadBusy, match="'t' is being resumed"), thread_lock("t", timeout=timeout):
            pass
        with pytest.raises(ThreadBusy):
            asyncio.run(wait())
        worker.execute("SELECT pg_advisory_unlock_all()")


def test_it_lives_in_pausedesks_own_database(agents_url, new_database, monkeypatch):
    own = new_database()
    monkeypatch.setenv("PAUSEDESK_DATABASE_URL", own.replace("postgresql:", "postgresql+psycopg:"))
    with thread_lock("t"):
        assert (worker_can_lock(own, "t"), worker_can_lock(agents_url, "t")) == (False, True)


def test_with_no_database_it_says_what_to_set():
    with pytest.raises(ValueError, match="PAUSEDESK_CHECKPOINTS_URL"):
        thread_lock("t")
