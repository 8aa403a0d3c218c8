"""A thread's latest steps, its messages and its state, read with the safe reader. No metadata leaves here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from reviews.payloads.values import MAX_BYTES, Value
from reviews.runtime.checkpoints import Checkpoints
from reviews.runtime.reader import Reader, Unreadable
from reviews.runtime.steps import Step

MOST_STEPS = 25
MOST_MESSAGES = 30
MESSAGE_BYTES = 2 * 2**20

LATEST = """
SELECT checkpoint_id, checkpoint, metadata ->> 'source' AS source FROM checkpoints
WHERE thread_id = %(thread)s AND checkpoint_ns = '' ORDER BY checkpoint_id DESC LIMIT %(steps)s
"""
STEPS = f"""
SELECT c.checkpoint ->> 'ts', c.source, w.tasks, w.paths, sends.type, sends.blob
FROM ({LATEST}) c
CROSS JOIN LATERAL (
    SELECT array_agg(task_id) AS tasks, array_agg(task_path) AS paths FROM (
        SELECT DISTINCT task_id, task_path FROM checkpoint_writes
        WHERE thread_id = %(thread)s AND checkpoint_ns = '' AND checkpoint_id = c.checkpoint_id AND idx >= 0
    ) finished
) w
LEFT JOIN LATERAL (
    SELECT type, blob FROM checkpoint_blobs
    WHERE thread_id = %(thread)s AND checkpoint_ns = '' AND channel = '__pregel_tasks'
      AND version = c.checkpoint -> 'channel_versions' ->> '__pregel_tasks'
      AND octet_length(blob) <= %(bytes)s
) sends ON true
ORDER BY c.checkpoint_id
"""
CHANNELS = f"""
SELECT v.key, c.checkpoint -> 'channel_values' ? v.key, c.checkpoint -> 'channel_values' -> v.key,
       b.type, CASE WHEN octet_length(b.blob) <= %(bytes)s THEN b.blob END
FROM ({LATEST}) c
CROSS JOIN jsonb_each_text(c.checkpoint -> 'channel_versions') v
LEFT JOIN LATERAL (
    SELECT type, blob FROM checkpoint_blobs
    WHERE thread_id = %(thread)s AND checkpoint_ns = '' AND channel = v.key AND version = v.value LIMIT 1
) b ON true
WHERE v.key !~ '^(__|branch:|join:|start:)' AND %(only)s IN ('', v.key)
ORDER BY v.key
"""
WRITTEN_MESSAGES = f"""
SELECT w.type, w.blob FROM ({LATEST}) c
JOIN checkpoint_writes w USING (checkpoint_id)
WHERE w.thread_id = %(thread)s AND w.checkpoint_ns = ''
  AND w.channel = 'messages' AND octet_length(w.blob) <= %(bytes)s
ORDER BY w.checkpoint_id, w.task_path, w.idx
"""


@dataclass(frozen=True, slots=True)
class PastStep:
    """A checkpoint: where it came from ("input", "loop", "update" or "fork"), and the nodes that made it."""

    at: datetime
    source: str
    nodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class State:
    values: dict[str, Value]
    absent: tuple[str, ...]  # channels kept as deltas, cleared, too large or unreadable


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    content: Value
    calls: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Messages:
    latest: list[Message]
    is_whole: bool


def steps(checkpoints: Checkpoints, thread_id: str) -> list[PastStep]:
    """The newest, oldest first. Raises Unreachable, as do the others."""
    found: list[PastStep] = []
    finished: tuple[str, ...] = ()
    for at, source, tasks, paths, *sends in _rows(checkpoints, STEPS, thread_id, MOST_STEPS, MESSAGE_BYTES):
        found.append(PastStep(datetime.fromisoformat(at), source or "loop", finished))
        step = Step("", "", False, datetime.fromisoformat(at), 0)
        writes = ((task, path, "", "", b"", 0) for task, path in zip(tasks or (), paths or (), strict=True))
        step.read(writes, (sends[0], sends[1]) if sends[1] else None, checkpoints.reader)
        finished = tuple(task.name for task in step.tasks.values() if task.name and task.name != "__start__")
    return found


def state(checkpoints: Checkpoints, thread_id: str, only: str = "", limit: int = MAX_BYTES) -> State:
    values, absent = {}, []
    for name, is_inline, inline, kind, blob in _rows(checkpoints, CHANNELS, thread_id, 1, limit, only):
        if read := [inline] if is_inline else list(_read(checkpoints.reader, [(kind, blob)])):
            values[name] = read[0]
        else:
            absent.append(name)
    return State(values, tuple(absent))


def messages(checkpoints: Checkpoints, thread_id: str) -> Messages:
    """Where the list is not stored whole, as in a DeltaChannel, these are what the newest steps wrote."""
    stored = state(checkpoints, thread_id, "messages", MESSAGE_BYTES)
    lists = list(stored.values.values())
    if stored.absent:
        written = _rows(checkpoints, WRITTEN_MESSAGES, thread_id, MOST_STEPS, MESSAGE_BYTES // MOST_STEPS)
        lists = list(_read(checkpoints.reader, written))
    every = [item for part in lists for item in (part if isinstance(part, list) else [part])]
    return Messages(
        list(map(_message, every[-MOST_MESSAGES:])), not stored.absent and len(every) <= MOST_MESSAGES
    )


def _rows(
    checkpoints: Checkpoints, query: str, thread: str, steps: int, limit: int, only: str = ""
) -> list[Any]:
    with checkpoints.connection() as connection:
        parameters = {"thread": thread, "steps": steps, "bytes": limit, "only": only}
        return connection.execute(query, parameters, binary=True).fetchall()


def _read(reader: Reader, stored: list[tuple[str, bytes]]) -> Iterator[Value]:
    for kind, blob in stored:
        try:
            if blob is not None:
                yield reader.loads_typed((kind, blob))
        except Unreadable:
            continue


def _message(item: Value) -> Message:
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
        return Message(item[0], item[1], ())
    if not isinstance(item, dict) or "content" not in item:
        return Message("", item, ())
    content, calls = item["content"], item.get("tool_calls")
    if isinstance(content, list) and all(
        isinstance(b, dict) and isinstance(b.get("text"), str) for b in content
    ):
        content = "\n\n".join(block["text"] for block in content)
    role = str(item.get("role") or item.get("type") or "")
    return Message(role, content, tuple(calls) if isinstance(calls, list) else ())
