"""The forms of a review: what they show, and the choice that a filled one stands for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from django.utils.safestring import SafeString

from reviews.payloads import editing
from reviews.payloads.choices import KINDS, ActionChoice, Choice, Kind
from reviews.payloads.diff import MISSING, same
from reviews.payloads.display import tree
from reviews.payloads.display.evidence import Evidence
from reviews.payloads.editing import Field
from reviews.payloads.formats import Format
from reviews.payloads.inputs import unix_lines
from reviews.payloads.values import Invalid, Path, Value, at
from reviews.views.desk.proposal import Proposal
from reviews.views.given import one_of

_ACTION_CHOICES: dict[Kind, str] = {"approve": "Run it", "reject": "Don’t run it", "answer": "Answer instead"}


@dataclass(frozen=True, slots=True)
class Input:
    field: Field
    text: str
    error: str
    evidence: Evidence | None = None

    @property
    def lines(self) -> int:
        return min(
            max(self.text.count("\n") + 1, len(self.text) // 80 + 1, 2 - (self.field.kind == "json")), 16
        )

    @property
    def is_code(self) -> bool:
        key = self.field.path[-1] if self.field.path else None
        return self.field.kind == "json" or bool(tree.code_kind(self.field.text, key))

    @property
    def evidence_html(self) -> str:
        parts = (tree.evidence_part(self.evidence, part, self.field.label) for part in tree.EVIDENCE_HEADS)
        return SafeString("".join(f"<div>{part}</div>" for part in parts))


@dataclass(frozen=True, slots=True)
class Group:
    """The inputs of one action. In a batch it takes a verdict too."""

    inputs: list[Input]
    index: int = 0
    heading: str = ""
    choices: dict[Kind, str] = field(default_factory=dict)
    verdict: str = ""
    text: str = ""


@dataclass
class Form:
    """`typed` is what was posted. `errors` are by input name, and "" is the whole form."""

    proposal: Proposal
    format: Format
    typed: Mapping[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> str:
        return self.typed.get("notes", "")

    @property
    def error(self) -> str:
        return self.errors.get("") or ("Nothing was sent. Mend what is marked below." if self.errors else "")

    @property
    def fields(self) -> list[Field]:
        return []

    def refuse(self, message: str, path: Path) -> None:
        """Put a refusal beside the input that it is about."""
        owners = (one for one in self.fields if path and not one.whole and path[: len(one.path)] == one.path)
        self.errors[next((one.name for one in owners), "")] = message

    def _input(self, one: Field, evidence: Evidence | None = None) -> Input:
        return Input(one, self.typed.get(one.name, one.text), self.errors.get(one.name, ""), evidence)


class AnswerForm(Form):
    @cached_property
    def fields(self) -> list[Field]:
        return editing.schema_fields(self.format.schema) if self.format.schema is not None else []

    @property
    def inputs(self) -> list[Input]:
        return [self._input(one) for one in self.fields]

    def choice(self) -> Choice | None:
        answer: Value = self.typed.get("answer", "")
        if self.format.answer_kind == "choice":
            by_number = {str(number): option.value for number, option in enumerate(self.format.options)}
            if (answer := by_number.get(answer, MISSING)) is MISSING:
                raise Invalid("Choose one of the options.")
        elif self.format.schema is not None:
            filled = editing.schema_answer(self.format.schema, self.typed)
            answer, self.errors = filled.payload, dict(filled.errors)
        return None if self.errors else Choice("answer", self.notes, answer=answer)


class EditForm(Form):
    @cached_property
    def fields(self) -> list[Field]:
        return editing.fields(self.proposal.payload, self.format.editable)

    @property
    def groups(self) -> list[Group]:
        evidence = {row.path: row.evidence for section in self.proposal.sections for row in section.rows}
        inputs = [self._input(one, evidence.get(one.path)) for one in self.fields]
        return (
            [self._group(index, inputs) for index in range(len(self.format.actions))]
            if self.proposal.is_batch
            else [Group(inputs)]
        )

    @property
    def touched(self) -> dict[str, str]:
        """What the confirmation must carry: an input that is not posted counts as untouched."""
        start = {one.name: one.text for one in self.fields}
        return {
            name: text
            for name, text in self.typed.items()
            if name.startswith("action-") or unix_lines(text) != start.get(name, unix_lines(text))
        }

    def choice(self) -> Choice | None:
        edited = editing.apply(self.proposal.payload, self.format.editable, self.typed)
        self.errors = dict(edited.errors)
        if self.errors:
            return None
        if self.proposal.is_batch:
            parts = tuple(self._part(index, edited.payload) for index in range(len(self.format.actions)))
            return Choice("approve", self.notes, edited.payload, actions=parts)
        if same(edited.payload, self.proposal.payload):
            raise Invalid("Nothing was changed. Change a field, or cancel and approve it as it is.")
        is_undone = same(edited.payload, self.format.question.payload)
        return Choice("approve" if is_undone else "edit", self.notes, edited.payload)

    def _group(self, index: int, inputs: list[Input]) -> Group:
        path, offers = self.format.actions[index].path, set(self.format.offers_for(index))
        earlier = self.proposal.choice.actions[index] if self.proposal.choice else ActionChoice("approve")
        if earlier.verdict == "reject":
            offers = {"reject"}
        elif "edit" in offers:
            offers.add("approve")
        choices = {kind: text for kind, text in _ACTION_CHOICES.items() if kind in offers}
        return Group(
            [one for one in inputs if one.field.path[: len(path)] == path],
            index,
            self.proposal.heading_of(self.proposal.sections[index]),
            choices,
            self.typed.get(f"action-{index}", "approve" if earlier.verdict == "edit" else earlier.verdict),
            self.typed.get(f"action-{index}-text", earlier.answer or earlier.notes),
        )

    def _part(self, index: int, payload: Value) -> ActionChoice:
        path, text = self.format.actions[index].path, self.typed.get(f"action-{index}-text", "")
        kind = one_of(KINDS, self.typed.get(f"action-{index}"))
        if kind is None:
            raise Invalid(f"Choose what happens to action {index + 1}.")
        if kind == "approve" and not same(at(payload, path), at(self.format.question.payload, path)):
            kind = "edit"
        return ActionChoice(kind, answer=text) if kind == "answer" else ActionChoice(kind, text)
