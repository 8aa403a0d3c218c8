"""A payload with a choice on it, laid out for reading."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from django.utils import timezone
from django.utils.safestring import SafeString

from reviews.payloads.choices import ActionChoice, Choice, Kind, Stamp
from reviews.payloads.diff import MISSING, changes
from reviews.payloads.display import differences, tree
from reviews.payloads.display.rows import is_brief
from reviews.payloads.display.sections import Section, sections
from reviews.payloads.encoding import encode
from reviews.payloads.values import Invalid, Value, at
from reviews.payloads.wording import Wording, action_wording
from reviews.workflow.terms import Terms

_MOST_OPTIONS_SENT = 20
_MOST_REPEATED = 200_000  # bytes
_AT_A_BREAKPOINT = {
    "approve": "No value is sent. The run goes on from this state.",
    "edit": "The keys that you change are written to the state, and the run goes on.",
    "reject": "No value is sent. The thread is ended, and no node runs.",
}


@dataclass(frozen=True, slots=True)
class Part:
    """A section on the page. Only a batch's have a `heading`."""

    heading: str
    name: str
    description: str
    table: str
    choice: ActionChoice | None


@dataclass(frozen=True, slots=True)
class Sending:
    button: str
    value: Value = MISSING
    remark: str = ""

    @property
    def has_value(self) -> bool:
        return self.value is not MISSING


@dataclass
class Proposal:
    terms: Terms
    choice: Choice | None = None

    @cached_property
    def payload(self) -> Value:
        is_given = self.choice and self.choice.payload is not MISSING
        return self.choice.payload if self.choice and is_given else self.terms.question.payload

    @cached_property
    def wording(self) -> Wording:
        words = replace(self.terms, question=replace(self.terms.question, payload=self.payload)).wording()
        if any(self._runs) and not all(self._runs):
            share = f"{sum(self._runs)} of {len(self._runs)} actions"
            return replace(
                words, preview=f"{share} will run.", button=f"Run {share}", edited_button=f"Run {share}"
            )
        return words

    @property
    def is_batch(self) -> bool:
        """Whether each of several actions takes a verdict of its own."""
        format = self.terms.format
        return bool(format and format.per_action and len(format.actions) > 1)

    @property
    def runs_nothing(self) -> bool:
        return bool(self._runs) and not any(self._runs)

    @property
    def _runs(self) -> list[bool]:
        """For each action that has a verdict, whether it runs. An answer stands in for its action."""
        return [part.verdict in ("approve", "edit") for part in self.choice.actions] if self.choice else []

    @property
    def button(self) -> str:
        """The button that lets this choice through."""
        words = self.wording
        named = {"edit": words.edited_button, "answer": words.answer_button, "reject": words.reject_button}
        return named.get(self.choice.verdict if self.choice else "", words.button)

    @cached_property
    def sections(self) -> list[Section]:
        return sections(self.payload, is_state=self.terms.question.breakpoint is not None)

    @cached_property
    def parts(self) -> list[Part]:
        found = changes(self.terms.question.payload, self.payload) if self.choice else []
        changed = {change.path[: depth + 1] for change in found for depth in range(len(change.path))}
        made = []
        chosen = self.choice.actions if self.choice and len(self.choice.actions) > 1 else ()
        for index, section in enumerate(self.sections):
            table = SafeString(tree.table(section.rows, changed) if section.rows else "")
            choice = chosen[index] if index < len(chosen) else None
            name = (section.action and section.action.name) or ""
            made.append(Part(self.heading_of(section), name, section.description, table, choice))
        return made

    def heading_of(self, section: Section) -> str:
        if section.action is None:
            return "Also in the payload" if len(self.sections) > 1 else ""
        if len(self.terms.actions) == 1:
            return ""
        return action_wording(section.action, self.terms.rules_for(section.action).templates).preview

    @cached_property
    def low_fields(self) -> int:
        return sum(bool(row.evidence and row.evidence.is_low) for one in self.sections for row in one.rows)

    @cached_property
    def diff(self) -> str:
        if self.choice is None:
            return ""
        return SafeString(differences.diff(self.terms.question.payload, self.payload, ("Proposed", "Edited")))

    @property
    def has_answer(self) -> bool:
        return self.choice is not None and self.choice.answer is not MISSING

    def sendings(self, offers: list[str], approvers: list[str]) -> Iterator[Sending]:
        words, format = self.wording, self.terms.format
        buttons = {"approve": self.button, "edit": words.edited_button, "reject": words.reject_button}
        if format is None:
            return
        for kind in offers:
            if self.terms.question.breakpoint:
                yield Sending(buttons[kind], remark=_AT_A_BREAKPOINT[kind])
            elif kind == "edit":
                yield Sending(buttons[kind], remark="You see this value when you confirm your edit.")
            elif kind != "answer":
                plain: Kind = "approve" if kind == "approve" else "reject"
                choice = self.choice if self.choice and kind == "approve" else Choice(plain)
                yield self.sending(buttons[kind], choice, approvers)
            elif format.options:
                for option in format.options[:_MOST_OPTIONS_SENT]:
                    yield self.sending(option.label, Choice("answer", answer=option.value), approvers)
            elif format.answer_kind == "text":
                yield self.sending(words.answer_button, Choice("answer", answer="(your answer)"), approvers)
            else:
                yield Sending(words.answer_button, remark="The form’s values, once they fit its schema.")

    def sending(self, button: str, choice: Choice, approvers: list[str]) -> Sending:
        assert self.terms.format is not None
        stamp = Stamp("(given when you decide)", tuple(approvers), timezone.now().replace(microsecond=0))
        try:
            value = self.terms.format.resume(self.terms.format.check(choice), stamp)
        except Invalid as error:
            return Sending(button, remark=f"This cannot be sent. {error.message}")
        return Sending(button, self._abridged(value))

    def _abridged(self, value: Value) -> Value:
        """The `verdict` format holds the payload twice, which is too much of a large one."""
        if not isinstance(value, dict) or len(encode(self.payload)) <= _MOST_REPEATED:
            return value
        wholes = [self.payload, *(at(self.payload, action.path) for action in self.terms.actions)]
        parts = [part for whole in wholes if isinstance(whole, dict) for part in whole.values()]
        shown = {id(part) for part in (*wholes, *parts) if not is_brief(part)}
        return {
            key: "(exactly as in the payload)" if id(item) in shown else item for key, item in value.items()
        }
