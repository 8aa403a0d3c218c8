"""Formats: the rules that turn a verdict into the resume value that a node expects."""

from collections.abc import Callable

from reviews.payloads.formats.base import AnswerKind, Format, Option
from reviews.payloads.formats.batches import Inbox, Middleware, PerCall
from reviews.payloads.formats.function import Function, Loader, Reply
from reviews.payloads.formats.questions import Form, Pick, Text, options_of
from reviews.payloads.formats.verdicts import Fixed, Review, StaticBreakpoint, Verdict
from reviews.payloads.proposals import Question, envelope_of
from reviews.payloads.specs import FormatSpec, FunctionFormat, LiteralFormat

__all__ = ["AnswerKind", "Format", "Option", "Reply", "resolve"]

_DECLARED: dict[str, Callable[[Question], Format]] = {
    "review": Review,
    "batch": Middleware,
    "per_call": PerCall,
}
_FIXED = {
    "bool": LiteralFormat(approve=True, reject=False),
    "yes_no": LiteralFormat(approve="yes", reject="no"),
    "word": LiteralFormat(approve="approve", reject="reject"),
}


def resolve(
    question: Question, spec: FormatSpec | None, *, acts_on_payload: bool, load: Loader
) -> Format | None:
    """The format that a pause declares, else the configured one, else None: a format is never guessed.

    `acts_on_payload` reaches only the formats that can send the payload back. Under the others a node
    acts on what it drafted last, whatever the config says.
    """
    if question.breakpoint:
        return StaticBreakpoint(question, question.breakpoint)
    envelope = envelope_of(question.payload)
    if envelope == "inbox":
        return Inbox(question, acts_on_payload)
    if envelope:
        return _DECLARED[envelope](question)
    if question.schema is not None:
        return Form(question)
    match spec:
        case None:
            return None
        case FunctionFormat():
            return Function(question, spec, acts_on_payload, load)
        case LiteralFormat():
            return Fixed(question, "literal", spec)
        case "verdict":
            return Verdict(question, acts_on_payload)
        case "text":
            return Text(question)
        case "choice":
            return Pick(question) if options_of(question.payload) else None
    return Fixed(question, spec, _FIXED[spec])
