"""What a pause asks, and the actions that its payload proposes."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from reviews.payloads.values import Path, Value

Envelope: TypeAlias = Literal["review", "batch", "per_call", "inbox"]

NAME_KEYS = ("action", "tool", "tool_name", "action_name", "action_type", "operation", "function")
ARGS_KEYS = ("args", "arguments", "tool_args", "tool_input", "action_input", "params", "parameters", "input")
CALL_KEYS = ("tool_call", "tool_calls", "action_request", "action_requests", "actions", "call", *NAME_KEYS)
PATH_KEYS = ("path", "file_path", "filename")
_DESCRIPTION_KEYS = ("description", "question", "message", "prompt", "instruction")
NAME = re.compile(r"[\w.:/-]+( [\w.:/-]+){0,4}")


@dataclass(frozen=True, slots=True)
class Action:
    """`path` is where `args` sit in the payload, and `name_path` where the name does."""

    name: str | None
    args: Value
    path: Path = ()
    description: str = ""
    name_path: Path | None = None

    @property
    def public_name(self) -> str | None:
        """A name with spaces may be a sentence that holds values, such as "Pay Sample Ltd 5000 EUR"."""
        return self.name if self.name and len(self.name.split()) == 1 else None


@dataclass(frozen=True, slots=True)
class Breakpoint:
    """A static breakpoint: the nodes that run next, and the state's keys that an edit may change."""

    next: tuple[str, ...]
    editable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Question:
    """What a pause asks. At a static breakpoint, the payload is the state."""

    payload: Value
    schema: dict[str, Value] | None = None
    node: str = ""
    breakpoint: Breakpoint | None = None

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        return actions_of(self.payload)


def envelope_of(payload: Value) -> Envelope | None:
    """The convention that a payload declares by its shape."""
    if isinstance(payload, list):
        return "inbox" if payload and all(map(_is_inbox_request, payload)) else None
    if not isinstance(payload, dict):
        return None
    if payload.get("pausedesk") == 1 and isinstance(payload.get("action"), str) and "payload" in payload:
        return "review"
    if _is_batch(payload.get("action_requests"), payload.get("review_configs")):
        return "batch"
    if payload.get("type") == "tool_approval" and "tool_call_id" in payload and _is_call(payload, "name"):
        return "per_call"
    return "inbox" if _is_inbox_request(payload) else None


def _is_call(value: Value, name_key: str) -> bool:
    return isinstance(value, dict) and isinstance(value.get(name_key), str) and "args" in value


def _is_batch(requests: Value, configs: Value) -> bool:
    return (
        isinstance(requests, list)
        and isinstance(configs, list)
        and bool(requests)
        and all(_is_call(request, "name") for request in requests)
        and all(isinstance(c, dict) and isinstance(c.get("allowed_decisions"), list) for c in configs)
    )


def _is_inbox_request(value: Value) -> bool:
    return (
        isinstance(value, dict)
        and _is_call(value.get("action_request"), "action")
        and isinstance(config := value.get("config"), dict)
        and any(f"allow_{flag}" in config for flag in ("accept", "edit", "respond", "ignore"))
    )


def actions_of(payload: Value) -> tuple[Action, ...]:
    """At least one action. A payload that names none is one nameless action."""
    match envelope_of(payload):
        case "review":
            return (_inside(payload, (), "action", "payload"),)
        case "per_call":
            return (_inside(payload, (), "name", "args"),)
        case "batch":
            requests = enumerate(payload["action_requests"])
            return tuple(_inside(call, ("action_requests", i), "name", "args") for i, call in requests)
        case "inbox":
            return tuple(
                _inside(item["action_request"], (*path, "action_request"), "action", "args", _describe(item))
                for path, item in _items(payload, ())
            )
    return _calls(payload, (), "") or _nested(payload) or (_flat(payload),)


def _items(value: Value, path: Path) -> list[tuple[Path, Value]]:
    return (
        [((*path, i), item) for i, item in enumerate(value)] if isinstance(value, list) else [(path, value)]
    )


def _describe(value: Value) -> str:
    texts = map(value.get, _DESCRIPTION_KEYS) if isinstance(value, dict) else ()
    return next((text for text in texts if isinstance(text, str) and text), "")


def _inside(call: Value, path: Path, name_key: str, args_key: str, description: str = "") -> Action:
    description = _describe(call) or description
    return Action(call[name_key], call[args_key], (*path, args_key), description, (*path, name_key))


def _name_key(value: dict[Value, Value], keys: tuple[str, ...]) -> str | None:
    named = (key for key in keys if isinstance(value.get(key), str) and len(value[key]) <= 128)
    return next((key for key in named if NAME.fullmatch(value[key])), None)


def _call(value: Value, path: Path, description: str) -> Action | None:
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("function"), dict) and len(path) < 4:
        return _call(value["function"], (*path, "function"), description)
    name_key = _name_key(value, (*NAME_KEYS, "name"))
    args_key = next((key for key in ARGS_KEYS if isinstance(value.get(key), dict)), None)
    if args_key is None and isinstance(value.get("arguments"), str):
        args_key = "arguments"
    return _inside(value, path, name_key, args_key, description) if name_key and args_key else None


def _calls(value: Value, path: Path, description: str) -> tuple[Action, ...]:
    """A tool call, or a list made only of tool calls."""
    calls = []
    for place, item in _items(value, path):
        if (call := _call(item, place, description)) is None:
            return ()
        calls.append(call)
    return tuple(calls)


def _nested(payload: Value) -> tuple[Action, ...]:
    if not isinstance(payload, dict):
        return ()
    keys = [key for key in CALL_KEYS if isinstance(payload.get(key), dict | list)]
    return tuple(call for key in keys for call in _calls(payload[key], (key,), _describe(payload)))


def _flat(payload: Value) -> Action:
    key = _name_key(payload, NAME_KEYS) if isinstance(payload, dict) else None
    return Action(payload[key] if key else None, payload, (), _describe(payload), (key,) if key else None)
