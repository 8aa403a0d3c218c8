import asyncio
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from threading import Event

import psycopg
import pytest
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.runtime import Runtime
from langgraph.types import Command, RetryPolicy, interrupt

from reviews.gate import InDoubt, NotSetUp, effects, idempotency_key, keyed, ledger, once, review
from tests.gate.graphs import THREAD, graph_of, run
from tests.support.processes import wait_until

pytestmark = pytest.mark.usefixtures("database")


def counting(**settings):
    calls = []

    @once(**settings)
    def send(to, copies=1):
        calls.append(idempotency_key())
        return len(calls), Decimal("0.10")

    return send, calls


def failing(error, **settings):
    keys = []

    @once(**settings)
    def pay():
        keys.append(idempotency_key())
        if len(keys) == 1:
            raise error
        return "paid"

    return pay, keys


def test_an_effect_above_the_pause_runs_once_and_repeats_its_result(saver):
    send, calls = counting()
    results = []
    graph = graph_of(lambda state: results.append(send("kim")) or {"result": interrupt("ok?")}, saver)
    graph.invoke({}, THREAD)
    graph.invoke(Command(resume=True), THREAD)
    assert len(calls) == 1
    assert results == [(1, Decimal("0.10"))] * 2


def test_a_call_is_its_thread_and_its_arguments_however_they_are_spelled():
    send, calls = counting()
    run(
        lambda: [
            send("kim"),
            send(to="kim"),
            send("kim", copies=1),
            send({"a": 1, "b": 2}),
            send({"b": 2, "a": 1}),
        ]
    )
    assert len(calls) == 2
    run(lambda: [send("lee"), send("kim", 2)])
    run(lambda: send("kim"), thread="another")
    assert len(set(calls)) == len(calls) == 5


def test_a_key_lets_the_same_call_run_twice():
    send, calls = counting()

    def remind_twice():
        for reminder in (1, 2):
            with keyed(reminder):
                send("kim")

    run(remind_twice)
    run(remind_twice)
    assert len(calls) == 2
    days = iter(["monday", "monday", "friday"])
    send, calls = counting(key=lambda to: next(days))
    assert [number for number, _ in run(lambda: [send("kim") for _ in range(3)])] == [1, 1, 2]


def test_a_call_that_raised_is_in_doubt_until_it_is_settled_as_not_run(database):
    pay, keys = failing(TimeoutError("card 4242"))
    with pytest.raises(TimeoutError):
        run(pay)
    with pytest.raises(InDoubt, match=f"raised TimeoutError.*{keys[0]}"):
        run(pay)
    (call,) = effects.in_doubt(database)
    assert (call.thread_id, str(call.key), call.error) == ("t", keys[0], "TimeoutError")
    assert effects.settle(database, call.attempt, ran=False)
    assert run(pay) == "paid"
    assert keys == [keys[0]] * 2
    assert not effects.settle(database, call.attempt, ran=False)


def test_a_retry_policy_does_not_repeat_it_and_settled_as_run_it_returns_none(database):
    pay, keys = failing(ConnectionResetError())
    retry = RetryPolicy(initial_interval=0, jitter=False)
    graph = graph_of(lambda state: {"result": pay()}, retry_policy=retry)
    with pytest.raises(InDoubt):
        graph.invoke({}, THREAD)
    assert effects.settle(database, effects.in_doubt(database)[0].attempt, ran=True)
    assert graph.invoke(None, THREAD) == {"result": None}
    assert len(keys) == 1


def test_an_error_that_proves_nothing_happened_allows_another_try():
    pay, _ = failing(ConnectionRefusedError(), not_run_on=ConnectionRefusedError)
    with pytest.raises(ConnectionRefusedError):
        run(pay)
    assert run(pay) == "paid"


def test_a_result_is_recorded_though_the_connection_was_cut_meanwhile(database):
    @once
    def pay():
        database.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory' "
            "AND classid::bigint << 32 | objid::bigint IN (SELECT lock FROM pausedesk_effects)"
        )
        return idempotency_key()

    assert run(pay) == run(pay)


def test_concurrent_async_calls_share_one_run():
    calls = []

    @once
    async def send(to):
        calls.append(idempotency_key())
        await asyncio.sleep(0.05)
        return to

    async def node(state):
        return {"result": await asyncio.gather(*(send(to) for to in "aaab"))}

    assert asyncio.run(graph_of(node).ainvoke({}, THREAD)) == {"result": list("aaab")}
    assert len(calls) == 2


@pytest.mark.parametrize("started", [True, False])
def test_a_cancelled_call_is_in_doubt_only_if_it_started(started, database):
    began = asyncio.Event()

    @once
    async def send():
        began.set()
        await asyncio.sleep(60)

    async def node(state):
        call = asyncio.create_task(send())
        await (began.wait() if started else asyncio.sleep(0))
        call.cancel()
        await asyncio.wait([call])

    asyncio.run(graph_of(node).ainvoke({}, THREAD))
    errors = database.execute("SELECT error FROM pausedesk_effects").fetchall()
    assert errors == ([("CancelledError",)] if started else [])


@pytest.mark.parametrize("child_saver", [True, False])
def test_results_are_encrypted_like_the_checkpoints_in_subgraphs_too(child_saver, database):
    issued = []

    @once
    def issue_card(holder):
        issued.append(holder)
        return "4242-4242"

    saver = InMemorySaver(serde=EncryptedSerializer.from_pycryptodome_aes(key=b"k" * 16))
    graph = graph_of(graph_of(lambda state: {"result": issue_card("kim")}, child_saver), saver)
    assert graph.invoke({}, THREAD) == graph.invoke({}, THREAD) == {"result": "4242-4242"}
    ((kind, stored),) = database.execute("SELECT result_type, result FROM pausedesk_effects")
    assert (issued, kind, b"4242" in stored) == (["kim"], "msgpack+aes", False)


def test_a_whole_node_can_be_decorated():
    calls = []

    @once
    def node(state, config: RunnableConfig, runtime: Runtime, writer):
        calls.append(config["configurable"]["thread_id"])
        return {"result": state["amount"]}

    assert [graph_of(node).invoke({"amount": 5}, THREAD)["result"] for _ in range(2)] == [5, 5]
    assert calls == ["t"]


def test_an_argument_that_cannot_be_compared_is_named_and_can_be_ignored():
    send, calls = counting()
    with pytest.raises(TypeError, match=r"ignore=\['to'\]"):
        run(lambda: send(object()))
    assert calls == []
    send, calls = counting(ignore=["to"])
    run(lambda: [send(object()), send(object())])
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (object, "result cannot be stored"),
        (lambda: interrupt(1), "to its end"),
        (lambda: review("a", 1), "to its end"),
    ],
)
def test_a_function_that_cannot_be_recorded_says_why_and_is_not_run_again(body, message):
    send = once(name="send")(lambda: body())
    with pytest.raises((TypeError, RuntimeError), match=message):
        run(send)
    with pytest.raises(InDoubt):
        run(send)


def test_a_call_keeps_its_identity_under_another_module_name_but_names_may_not_clash():
    def load(path, module, body="return idempotency_key()"):
        scope = {"__name__": module, "once": once, "idempotency_key": idempotency_key}
        exec(compile(f"@once\ndef send(): {body}", path, "exec"), scope)
        return scope["send"]

    assert run(load("/app/mail.py", "__main__")) == run(load("/srv/mail.py", "shop.mail"))
    with pytest.raises(ValueError, match=r"Two @once functions are named mail\.send"):
        load("/app/crm/mail.py", "crm.mail", "return 2")


def test_a_stalled_call_that_wakes_while_it_is_being_settled_is_recorded(database, agents_url, monkeypatch):
    calls, stalled, woken, done = [], Event(), Event(), Event()

    @once
    def send():
        calls.append(1)
        done.wait(60)

    class Stalling(psycopg.Connection):
        def execute(self, query, *arguments):
            if query.startswith("BEGIN"):  # Its row is stored, and its lock is not yet taken.
                stalled.set()
                woken.wait(60)
            return super().execute(query, *arguments)

    def is_blocked():
        return database.execute("SELECT FROM pg_locks WHERE NOT granted AND locktype = 'advisory'").rowcount

    monkeypatch.setattr(ledger, "connect", lambda: Stalling.connect(agents_url, autocommit=True))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, send)
        assert stalled.wait(60)
        database.execute("UPDATE pausedesk_effects SET started_at = started_at - interval '1 minute'")
        with psycopg.connect(agents_url) as operator:
            assert effects.settle(operator, effects.in_doubt(operator)[0].attempt, ran=False)
            woken.set()
            wait_until(lambda: calls or is_blocked())
        wait_until(lambda: calls)
        # With no row, the next caller would run it too.
        rows = database.execute("SELECT FROM pausedesk_effects").rowcount
        done.set()
        first.result()

    assert (calls, rows) == ([1], 1)


def test_a_forgotten_thread_starts_afresh(database):
    send, calls = counting()
    run(lambda: send("kim"))
    assert (effects.forget(database, "another"), effects.forget(database, "t")) == (0, 1)
    run(lambda: send("kim"))
    assert len(calls) == 2


def test_without_its_table_nothing_runs_and_nothing_is_in_doubt(database, agents_url):
    database.execute("DROP TABLE pausedesk_effects")
    send, calls = counting()
    with pytest.raises(NotSetUp, match=r"reviews\.gate\.setup\(\)"):
        run(lambda: send("kim"))
    with psycopg.connect(agents_url, row_factory=psycopg.rows.dict_row) as connection:
        assert (calls, effects.in_doubt(connection)) == ([], [])
