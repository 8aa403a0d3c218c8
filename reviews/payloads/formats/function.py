"""A format written as a function in the user's project."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from reviews.payloads.choices import Choice, Kind, Stamp
from reviews.payloads.diff import MISSING, Change, changes, same
from reviews.payloads.encoding import decode, encode
from reviews.payloads.formats.base import Format
from reviews.payloads.formats.questions import options_of
from reviews.payloads.guards import unsendable
from reviews.payloads.proposals import Question
from reviews.payloads.specs import FunctionFormat
from reviews.payloads.text import one_line
from reviews.payloads.values import Invalid, Value, leaves


@dataclass(frozen=True, slots=True)
class Reply:
    """What a format function takes. Its values are copies, which the function is free to change."""

    verdict: Kind
    payload: Value
    original: Value
    changes: list[Change]
    answer: Value
    notes: str
    approvers: list[str]


Loader: TypeAlias = Callable[[str], Callable[..., Value]]


class Function(Format):
    name = "function"

    def __init__(self, question: Question, spec: FunctionFormat, acts_on_payload: bool, load: Loader) -> None:
        super().__init__(question, spec.verdicts)
        self.acts_on_payload = acts_on_payload
        self._function = spec.function
        self._load = load
        if self.offers == ("answer",):
            self.options = options_of(question.payload)
        if "answer" in self.offers:
            self.answer_kind = "choice" if self.options else "text"

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        value = self._call(choice, stamp)
        if choice.verdict == "reject" and "approve" in self.offers:
            approval = MISSING
            with suppress(Invalid):
                approval = self._call(replace(choice, verdict="approve"), stamp)
            if same(value, approval):
                raise self._fault("returns the same value for approve and reject, so a reject would approve")
        return value

    def _call(self, choice: Choice, stamp: Stamp) -> Value:
        answer = None if choice.answer is MISSING else choice.answer
        payload, original, answer = decode(encode([choice.payload, self.question.payload, answer]))
        found = changes(original, payload) if choice.verdict == "edit" else []
        reply = Reply(choice.verdict, payload, original, found, answer, choice.notes, list(stamp.approvers))
        doing = "could not be loaded:"
        try:
            function = self._load(self._function)
            doing = "raised"
            value = function(reply)
        except (Exception, SystemExit) as error:
            raise self._fault(f"{doing} {type(error).__name__}: {one_line(str(error), 300)}") from error
        return self._storable(value, choice.verdict)

    def _storable(self, value: Value, verdict: Kind) -> Value:
        if value is None:
            raise self._fault(f"returned None for the verdict {verdict}")
        try:
            value = decode(encode(value))
        except (Invalid, RecursionError, ValueError) as error:
            raise self._fault(f"must return plain data ({str(error).rstrip('.')})") from error
        if fault := next(filter(None, map(unsendable, leaves(value))), ""):
            raise self._fault(f"returned {fault}, which cannot be saved")
        return value

    def _fault(self, what: str) -> Invalid:
        return Invalid(f"The format function {self._function} {what}.")
