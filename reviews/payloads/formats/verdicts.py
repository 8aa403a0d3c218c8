"""Formats with one verdict on the whole pause."""

from reviews.payloads.choices import Choice, Kind, Stamp
from reviews.payloads.diff import MISSING, Change, same
from reviews.payloads.encoding import decode, encode
from reviews.payloads.formats.base import Format
from reviews.payloads.guards import is_protected
from reviews.payloads.proposals import Breakpoint, Question
from reviews.payloads.schemas import validate
from reviews.payloads.specs import LiteralFormat
from reviews.payloads.values import Invalid, Path, Value, label


def _offers(*, edit: bool) -> tuple[Kind, ...]:
    return ("approve", "edit", "reject") if edit else ("approve", "reject")


def _verdict_object(choice: Choice, stamp: Stamp, payload: Value, **extra: Value) -> dict[Value, Value]:
    approved = choice.verdict in ("approve", "edit")
    own = {
        "verdict": "approve" if approved else "reject",
        "approved": approved,
        "edited": choice.verdict == "edit",
        "approver": stamp.approvers[-1] if stamp.approvers else "",
        "approvers": list(stamp.approvers),
        "notes": choice.notes,
        "verdict_id": stamp.verdict_id,
        "decided_at": stamp.decided_at.isoformat(),
        "payload": payload,
        **extra,
    }
    fields = payload if isinstance(payload, dict) else {}
    return own | {key: value for key, value in fields.items() if key not in own}


class Fixed(Format):
    """`bool`, `yes_no`, `word`, and literal values from config."""

    def __init__(self, question: Question, name: str, spec: LiteralFormat) -> None:
        self.name = name
        values: dict[Kind, Value] = {"approve": spec.approve, "reject": spec.reject}
        self._values = {kind: value for kind, value in values.items() if value is not None}
        super().__init__(question, self._values)

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        return decode(encode(self._values[choice.verdict]))


class Verdict(Format):
    name = "verdict"

    def __init__(self, question: Question, acts_on_payload: bool) -> None:
        super().__init__(question, _offers(edit=acts_on_payload))
        self.acts_on_payload = acts_on_payload
        if not acts_on_payload:
            self.edit_hint = (
                "If this node acts on the payload that comes back, "
                "set acts_on_payload = true in pausedesk.toml to allow edits."
            )

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        return _verdict_object(choice, stamp, choice.payload)


class Review(Format):
    """A pause made by `reviews.gate.review()`."""

    name = "review"
    acts_on_payload = True

    def __init__(self, question: Question) -> None:
        self._fields = question.payload.get("editable", True)
        some = self._fields is True or (isinstance(self._fields, list) and bool(self._fields))
        super().__init__(question, _offers(edit=some))

    def editable(self, path: Path) -> bool:
        return super().editable(path) and (
            self._fields is True or (len(path) > 1 and path[1] in self._fields)
        )

    def _check_edit(self, edited: Value, found: list[Change]) -> None:
        if isinstance(schema := edited.get("schema"), dict):
            validate(edited["payload"], schema, ("payload",))

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        # Inside a tool call, `call` tells the verdicts of parallel tools apart.
        echoed = {key: choice.payload[key] for key in ("action", "call") if key in choice.payload}
        return _verdict_object(choice, stamp, choice.payload["payload"], **echoed)


class StaticBreakpoint(Format):
    """The resume value is the update to the state. A reject is not resumed: it ends the thread."""

    name = "breakpoint"

    def __init__(self, question: Question, breakpoint: Breakpoint) -> None:
        super().__init__(question, _offers(edit=bool(breakpoint.editable)))
        self._keys = breakpoint.editable
        self._names = {action.name_path for action in self.actions}

    def editable(self, path: Path) -> bool:
        return (
            bool(path)
            and path[0] in self._keys
            and path not in self._names
            and not is_protected(self.question.payload, path)
        )

    def _check_edit(self, edited: Value, found: list[Change]) -> None:
        for change in found:
            if len(change.path) == 1 and change.after is MISSING:
                raise Invalid(f"{label(change.path)} cannot be removed from the state.", change.path)

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        if choice.verdict != "edit":
            return {}
        state = self.question.payload
        return {key: new for key, new in choice.payload.items() if not same(state.get(key, MISSING), new)}
