"""Formats for a pause that asks a question. The answer is the resume value."""

from reviews.payloads.choices import Choice, Stamp
from reviews.payloads.formats.base import AnswerKind, Format, Option
from reviews.payloads.proposals import Question
from reviews.payloads.text import one_line
from reviews.payloads.values import CONTAINERS, Value, as_text, to_json


def options_of(payload: Value) -> tuple[Option, ...]:
    options = payload.get("options", payload.get("choices")) if isinstance(payload, dict) else None
    return tuple(map(_option, options)) if isinstance(options, list) else ()


def _option(source: Value) -> Option:
    if not isinstance(source, dict):
        return Option(one_line(_shown(source), 200), source, source)
    named = (source[key] for key in ("label", "title", "name") if isinstance(source.get(key), str))
    text = next(named, "") or ", ".join(f"{key}: {_shown(value)}" for key, value in source.items())
    return Option(one_line(text, 200), source.get("value", source), source)


def _shown(value: Value) -> str:
    return str(to_json(value)) if isinstance(value, CONTAINERS) else as_text(value)


class Text(Format):
    name = "text"
    answer_kind: AnswerKind | None = "text"

    def __init__(self, question: Question) -> None:
        super().__init__(question, ["answer"])

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        return choice.answer


class Pick(Text):
    name = "choice"

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.answer_kind = "choice"
        self.options = options_of(question.payload)


class Form(Text):
    """An interrupt with a `response_schema`."""

    name = "form"

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.answer_kind = "form"
        self.schema = question.schema
