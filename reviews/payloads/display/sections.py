"""A payload as a reviewer reads it: a section for each action, then whatever else it holds."""

from collections.abc import Collection
from dataclasses import dataclass

from reviews.payloads.display import evidence
from reviews.payloads.display.evidence import Evidence
from reviews.payloads.display.rows import Row, Rows
from reviews.payloads.proposals import Action, actions_of, envelope_of
from reviews.payloads.values import Path, Value, at

# These keys say how to ask, and the page obeys them. They are in the raw view.
_INSTRUCTIONS = {
    "review": ("pausedesk", "preview", "button", "reject_button", "editable", "schema", "call"),
    "batch": ("review_configs",),
    "per_call": ("type", "tool_call_id"),
}
_MIDDLEWARE_DEFAULT = "Tool execution requires approval\n\nTool: {}\nArgs: {}"


@dataclass(frozen=True, slots=True)
class Section:
    rows: list[Row]
    action: Action | None = None
    description: str = ""


def sections(payload: Value, *, is_state: bool = False) -> list[Section]:
    actions, envelope = actions_of(payload), envelope_of(payload)
    if is_state or not actions[0].path:
        return [Section(list(Rows().of(payload)))]
    declared = _declared(payload.get("evidence")) if envelope == "review" else {}
    rows, found = Rows(declared), []
    shown: set[Path] = {(key,) for key in _INSTRUCTIONS.get(envelope or "", ())}
    for action in actions:
        description = _description(payload, action, shown) if envelope else ""
        own = list(
            rows.of(action.args, action.path, () if isinstance(action.args, dict | str) else action.path[-1:])
        )
        if len(own) == 1 and not own[0].name:
            own = [Row(action.path, action.path[-1:], action.args)]
        if len(actions) == 1:
            own.append(Row(action.name_path or (), ("action",), action.name))
        found.append(Section(own, action, description))
        shown |= {action.path, action.name_path or action.path}
        if envelope == "inbox":
            shown.add((*action.path[:-2], "config"))
    shown |= {("evidence", name) for name in declared.keys() - rows.unplaced.keys()}
    rest = _without(payload, shown, {path[:depth] for path in shown for depth in range(len(path))}, ())
    return [*found, Section(list(Rows().of(rest)))] if rest else found


def _declared(given: Value) -> dict[str, Evidence]:
    entries = given.items() if isinstance(given, dict) else ()
    taken = {name: evidence.take(parts) for name, parts in entries if isinstance(parts, dict)}
    return {
        name: found for name, (found, left) in taken.items() if found and not left and isinstance(name, str)
    }


def _description(payload: Value, action: Action, shown: set[Path]) -> str:
    for holder in (action.path[:-1], action.path[:-2]):
        parent = at(payload, holder)
        if isinstance(parent, dict) and isinstance(text := parent.get("description"), str):
            shown.add((*holder, "description"))
            is_default = text.startswith("Tool") and text == _MIDDLEWARE_DEFAULT.format(
                action.name, action.args
            )
            return "" if is_default else text
    return ""


def _without(value: Value, shown: Collection[Path], ways: Collection[Path], path: Path) -> dict[Value, Value]:
    """What is left of a container. A list keeps its positions, as keys."""
    rest = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if (place := (*path, key)) in shown:
            continue
        if place not in ways:
            rest[key] = item
        elif left := _without(item, shown, ways, place):
            rest[key] = left
    return rest
