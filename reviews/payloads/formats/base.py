"""What every format does: say what is on offer, and check a choice against it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from reviews.payloads.choices import KINDS, Choice, Kind, Stamp
from reviews.payloads.diff import MISSING, Change, changes, same
from reviews.payloads.encoding import encode
from reviews.payloads.guards import check_changes, check_typed, is_protected
from reviews.payloads.inputs import read_json
from reviews.payloads.proposals import Action, Question, actions_of
from reviews.payloads.schemas import Schema, validate
from reviews.payloads.values import Invalid, Path, Value, label, over_limit, to_json

AnswerKind: TypeAlias = Literal["text", "choice", "form"]

_IDENTITY = frozenset({"action", "action_name", "tool", "tool_name", "tool_id", "tool_call_id", "call_id"})


@dataclass(frozen=True, slots=True)
class Option:
    """One answer to a choice. `value` is what is sent, and `source` the option as the payload has it."""

    label: str
    value: Value
    source: Value


class Format(ABC):
    name: str
    acts_on_payload = False
    per_action = False
    """Whether each action takes a verdict of its own, in `Choice.actions`."""
    edit_hint = ""
    answer_kind: AnswerKind | None = None
    options: tuple[Option, ...] = ()
    schema: Schema | None = None

    def __init__(self, question: Question, offers: Iterable[Kind]) -> None:
        self.question = question
        self.actions = question.actions
        self.offers = in_order(offers)
        """The verdicts that can be given to the pause as a whole."""
        self._roots = {action.path: index for index, action in enumerate(self.actions)}
        self._root_depths = {len(path) for path in self._roots}

    def offers_for(self, index: int) -> tuple[Kind, ...]:
        return self.offers

    def editable(self, path: Path) -> bool:
        index = self._action_at(path)
        return (
            index is not None
            and "edit" in self.offers_for(index)
            and not _is_identity(self.actions[index], path)
            and not is_protected(self.question.payload, path)
        )

    def check(self, choice: Choice) -> Choice:
        """The choice as it is recorded, with the payload as reviewed. Checking that again changes nothing."""
        if choice.actions:
            raise Invalid("This pause takes one verdict, not one for each action.")
        require_offer(choice.verdict, self.offers, "this pause", self.edit_hint)
        payload, found = self._reviewed(choice)
        require_edit(choice.verdict, found)
        answer = self._answer(choice.verdict, choice.answer)
        return Choice(choice.verdict, typed_text(choice.notes, "notes"), payload, answer)

    def resume(self, choice: Choice, stamp: Stamp) -> Value:
        """The value that `interrupt()` returns for a choice that `check` gave."""
        return self._resume(self._checked(choice), stamp)

    def approved_actions(self, choice: Choice) -> tuple[int, ...]:
        """The actions that may run. An answer counts, since a form or a text can mean yes."""
        return () if choice.verdict == "reject" else tuple(range(len(self.actions)))

    @abstractmethod
    def _resume(self, choice: Choice, stamp: Stamp) -> Value: ...

    def _checked(self, choice: Choice) -> Choice:
        unchecked = choice.payload is MISSING or (self.per_action and not choice.actions)
        return self.check(choice) if unchecked else choice

    def _action_at(self, path: Path) -> int | None:
        return next((self._roots[path[:n]] for n in self._root_depths if path[:n] in self._roots), None)

    def _reviewed(self, choice: Choice) -> tuple[Value, list[Change]]:
        original, edited = self.question.payload, choice.payload
        found = [] if edited is MISSING else changes(original, edited)
        if not found:
            return original, []
        if choice.verdict != "edit" and not choice.actions:
            require_edit(choice.verdict, found)
        _require_within_limits(edited)
        check_changes(found, self.editable)
        for change in found:
            if change.path in self._roots and type(change.before) is not type(change.after):
                raise Invalid(f"{label(change.path)} must keep its type.", change.path)
            if change.path in self._roots and change.path[-1:] == ("arguments",):
                _require_json(change)
        if [(a.name, a.path) for a in actions_of(edited)] != [(a.name, a.path) for a in self.actions]:
            raise Invalid("An edit cannot change which action runs.")
        self._check_edit(edited, found)
        return edited, found

    def _check_edit(self, edited: Value, found: list[Change]) -> None:  # noqa: B027
        """A format's own conditions on an edit."""

    def _answer(self, verdict: Kind, answer: Value) -> Value:
        if verdict != "answer":
            if answer is not MISSING and answer not in (None, ""):
                raise Invalid(f"An answer was sent with the verdict {verdict}, which takes none.")
            return MISSING
        if answer is MISSING:
            raise Invalid("The answer is missing.")
        if self.answer_kind == "choice":
            return self._option(answer).value
        if self.schema is None:
            if not (text := typed_text(answer, "answer")).strip():
                raise Invalid("The answer is empty.")
            return text
        _require_within_limits(answer)
        check_typed(answer, ("answer",))
        validate(answer, self.schema)
        return answer

    def _option(self, answer: Value) -> Option:
        for option in self.options:
            if same(answer, option.value):
                return option
        # Over the API, an option comes back as the JSON that it was shown as.
        for option in self.options:
            if same(answer, to_json(option.value)) or same(answer, to_json(option.source)):
                return option
        raise Invalid("The answer is not one of the options.")


def _require_within_limits(value: Value) -> None:
    """Depth comes first, as encoding recurses."""
    if reason := over_limit(value, 0) or over_limit(None, len(encode(value))):
        raise Invalid(reason)


def _require_json(change: Change) -> None:
    """In OpenAI's form of a tool call, the arguments are JSON held as text, which the node will parse."""
    try:
        before = read_json(change.before, change.path) if isinstance(change.before, str) else None
    except Invalid:
        return
    if isinstance(before, dict) and not isinstance(read_json(change.after, change.path), dict):
        raise Invalid(f"{label(change.path)} must be a JSON object.", change.path)


def _is_identity(action: Action, path: Path) -> bool:
    """Where the arguments are the whole payload, the action's name and flags stand among them."""
    if action.path or not path:
        return False
    return path[:1] == action.name_path or path[0] in _IDENTITY or str(path[-1]).startswith("allow_")


def in_order(kinds: Iterable[Kind]) -> tuple[Kind, ...]:
    wanted = set(kinds)
    return tuple(kind for kind in KINDS if kind in wanted)


def require_offer(verdict: Kind, offers: tuple[Kind, ...], subject: str, edit_hint: str = "") -> None:
    if verdict not in offers:
        hint = f" {edit_hint}" if verdict == "edit" and edit_hint else ""
        raise Invalid(
            f"The verdict {verdict} is not on offer: {subject} takes {' or '.join(offers) or 'none'}.{hint}"
        )


def require_edit(verdict: Kind, found: list[Change]) -> None:
    """Changes come with an edit, and only with an edit."""
    if verdict == "edit" and not found:
        raise Invalid("Nothing was changed. Change a field, or approve it as it is.")
    if verdict != "edit" and found:
        path = found[0].path
        raise Invalid(
            f"{label(path)} was changed, but the verdict is {verdict}. Send changes as an edit.", path
        )


def typed_text(text: Value, name: str) -> str:
    if not isinstance(text, str):
        raise Invalid(f"The {name} must be text.")
    check_typed(text, (name,))
    return text.replace("\r\n", "\n")
