"""What makes two @once calls the same call. Keys are stored, so a change to one repeats an effect."""

import pathlib
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel

from reviews.gate import GateError, idempotency_key, keyed, once
from tests.gate.graphs import THREAD, graph_of, pause_of, run

pytestmark = pytest.mark.usefixtures("database")


class Side(Enum):
    BUY = "buy"


class Debit(BaseModel):
    amount: Decimal


@dataclass(frozen=True)
class Credit:
    amount: Decimal


def load(source, path):
    scope = {"once": once, "idempotency_key": idempotency_key}
    exec(compile(source, path, "exec"), scope)
    return scope


@once(name="pay")
def key_of(value=None):
    return idempotency_key()


@once(name="pay")
def key_inside():
    with keyed("second"):
        return key_of(1)


VALUES = {
    "6a4b1aae-f5d9-4daa-9311-c5767f76f9f9": None,
    "8694567e-f558-44e6-a808-36553d68c591": ["é", 1, 1.5, True, None, b"\0", (1, 2)],
    "bf4df745-a292-434b-a081-16043450e6a4": {"b": {"x", "y", "z"}, "a": {2: frozenset({Credit(Decimal(1))})}},
    "6c4e43e9-ff78-46a6-ac97-8e6357a688b7": [Debit(amount="0.10"), Side.BUY, UUID(int=1), pathlib.Path("/a")],
    "30206847-c3e5-45b2-800c-daeb10dcac9f": [
        date(2030, 1, 31),
        timedelta(days=1),
        datetime(2030, 1, 31, tzinfo=UTC),
        datetime(2030, 7, 1, tzinfo=ZoneInfo("Europe/Paris")),
    ],
}


@pytest.mark.parametrize("key", VALUES)
def test_a_key_is_the_same_in_every_process_and_version(key):
    assert run(lambda: key_of(VALUES[key])) == key


def test_so_is_that_of_a_keyed_call_inside_another():
    assert run(key_inside, thread="nested") == "fc773a5c-3f55-471c-aad7-c72d2f5d6ecd"


@pytest.mark.parametrize(
    "after",
    [
        "@once\ndef pay(payee, amount): return 'again'",
        "@once(wait=5)\ndef pay(amount: int, *, payee: str): return 'again'",
        "@once\ndef pay(amount, payee, memo='', tags=(), *more, **options): return 'again'",
        "@once(name='billing.pay')\ndef wire(amount, payee): return 'again'\npay = wire",
    ],
)
def test_a_harmless_change_to_the_function_does_not_repeat_it(after):
    def call(source):
        pay = load(source, "/app/billing.py")["pay"]
        return run(lambda: pay(amount=10, payee="kim"))

    assert [call("@once\ndef pay(amount, payee): return 'first'"), call(after)] == ["first", "first"]


def test_spelling_out_the_default_name_keeps_the_action():
    wire = load("@once(approval=True, name='billing.pay')\ndef wire(): ...", "/app/bank.py")["wire"]
    assert pause_of(graph_of(lambda state: wire()).invoke({}, THREAD)).value["action"] == "pay"


def test_a_call_that_differs_only_in_an_arguments_class_is_neither_skipped_nor_run():
    first = run(lambda: key_of(Debit(amount=10)))
    assert run(lambda: key_of({"amount": Decimal(10)})) == first
    with pytest.raises(GateError, match="value was a Debit and is now a Credit"):
        run(lambda: key_of(Credit(Decimal(10))))


def test_two_lambdas_cannot_share_a_name():
    with pytest.raises(ValueError, match=r"notices\.py:1 and /app/notices\.py:2"):
        load("mail = once(lambda to: 'mail')\nsms = once(lambda to: 'sms')", "/app/notices.py")


def test_a_decorator_that_gives_every_function_one_name_is_refused():
    def logged(function):
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)

        return wrapper

    with pytest.raises(TypeError, match=r"functools\.wraps"):
        once(logged(load))
