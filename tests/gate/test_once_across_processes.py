import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reviews.gate import InDoubt, StillRunning, effects, once, setup
from tests.gate.graphs import run
from tests.gate.payer import payer
from tests.support.pooler import pgbouncer


@pytest.fixture
def paying(database, tmp_path):
    """Another process that has been in the middle of the payment for an hour, and the bank's file."""
    bank = tmp_path / "bank"
    command = [sys.executable, "-m", "tests.gate.payer", str(bank)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as child:
        assert child.stdout.readline() == "paying\n"
        database.execute("UPDATE pausedesk_effects SET started_at = started_at - interval '1 hour'")
        yield child, bank
        child.kill()


def test_a_second_process_waits_for_the_first_ones_result(paying, database):
    child, bank = paying
    ((attempt,),) = database.execute("SELECT attempt FROM pausedesk_effects")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run, lambda: payer()(str(bank)))
        with pytest.raises(StillRunning):
            run(lambda: payer(wait=0.2)(str(bank)))
        assert effects.in_doubt(database) == []
        assert not effects.settle(database, attempt, ran=False)
        child.communicate("the first receipt\n")
        assert waiting.result() == "the first receipt"
    assert bank.read_text() == "paid\n"


def test_after_kill_9_the_call_is_in_doubt_and_not_run_again(paying, database):
    child, bank = paying
    child.kill()
    with pytest.raises(InDoubt, match="never finished"):
        run(lambda: payer()(str(bank)))
    (call,) = effects.in_doubt(database)
    assert (call.function, call.error) == ("payer.payer.<locals>.pay", None)
    assert effects.settle(database, call.attempt, ran=True)
    assert run(lambda: payer()(str(bank))) is None
    assert bank.read_text() == "paid\n"


@pytest.fixture
def pooled_url(database, agents_url, tmp_path):
    with pgbouncer(agents_url, tmp_path) as url:
        yield url


def test_racing_calls_run_once_through_a_small_transaction_pool(pooled_url, monkeypatch):
    monkeypatch.setattr(effects, "_url", None)
    monkeypatch.delenv("PAUSEDESK_CHECKPOINTS_URL")
    setup(pooled_url)
    calls, numbers = [], sorted([*range(6)] * 4)

    @once
    def send(number):
        calls.append(number)
        return number

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda number: run(lambda: send(number)), numbers)) == numbers
    assert sorted(calls) == [*range(6)]
