"""What surrounds a @once call: the author's key outside it, and the idempotency key inside."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

author_keys: ContextVar[tuple[object, ...]] = ContextVar("author_keys", default=())
running_key: ContextVar[str | None] = ContextVar("running_key", default=None)


@contextmanager
def keyed(key: object) -> Iterator[None]:
    """Count the @once calls in this block apart from the same calls under another key, or under none.

    The key must be the same when the node runs again: take it from the state, never from a clock.
    """
    token = author_keys.set((*author_keys.get(), key))
    try:
        yield
    finally:
        author_keys.reset(token)


@contextmanager
def running(key: str) -> Iterator[None]:
    token = running_key.set(key)
    try:
        yield
    finally:
        running_key.reset(token)


def idempotency_key() -> str:
    """Inside a @once function: a UUID that is the same for every attempt at this call, in any process."""
    key = running_key.get()
    if key is None:
        raise RuntimeError("idempotency_key() works only inside a @once function.")
    return key
