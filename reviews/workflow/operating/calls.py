"""@once calls that started and never finished. Their table is in the agents' database."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import psycopg
from django.db import transaction

from reviews.gate import effects
from reviews.gate.effects import DoubtfulCall
from reviews.models import Pause, User
from reviews.runtime.checkpoints import Unreachable
from reviews.workflow import access, agents, audit
from reviews.workflow.errors import Conflict, Unavailable

LISTED = 50


def in_doubt(user: User) -> list[DoubtfulCall]:
    """The oldest few. Raises Unavailable."""
    access.require_operator(user)
    with _agents_database() as connection:
        return effects.in_doubt(connection, LISTED)


def settle(user: User, attempt: UUID, *, ran: bool) -> DoubtfulCall:
    """The event commits first. If the agents' database then fails, the call is listed again."""
    access.require_operator(user)
    with _agents_database() as connection, connection.transaction(), transaction.atomic():
        call = next((call for call in effects.in_doubt(connection) if call.attempt == attempt), None)
        if call is None or not effects.settle(connection, attempt, ran=ran):
            raise Conflict("This call is no longer in doubt: it has finished, or someone else settled it.")
        told = audit.event("call_settled", user.email, function=call.function, key=str(call.key), ran=ran)
        graphs = Pause.objects.filter(thread_id=call.thread_id).values_list("graph", flat=True)
        told.thread_id, told.graph = call.thread_id, next(iter(graphs[:1]), "")
        audit.append([told])
    return call


@contextmanager
def _agents_database() -> Iterator[psycopg.Connection[Any]]:
    try:
        with agents.checkpoints().connection() as connection:
            yield connection
    except Unreachable as error:
        raise Unavailable(str(error)) from None
