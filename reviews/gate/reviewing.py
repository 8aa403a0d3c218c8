"""`review()`. The work is imported on first use, so that importing the package stays cheap."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, overload

from reviews.gate.decision import Decision

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T")
Model = TypeVar("Model", bound="BaseModel")


class Evidence(TypedDict, total=False):
    """Where a field's value came from: a confidence from 0 to 1, an image of the source, and its text."""

    confidence: float
    crop: str | bytes
    ocr: str


class Wording(TypedDict, total=False):
    preview: str | None
    button: str | None
    reject_button: str | None
    description: str | None


class Options(Wording, total=False):
    evidence: Mapping[str, Evidence] | None
    editable: bool | Collection[str] | None


def refuse_unknown(caller: str, given: Collection[str], known: Collection[str]) -> None:
    if unknown := sorted(set(given) - set(known)):
        raise TypeError(f"{caller} does not know {', '.join(unknown)}. It knows {', '.join(sorted(known))}.")


@overload
def review(
    action: str, payload: object, *, schema: type[Model], **options: Unpack[Options]
) -> Decision[Model]: ...
@overload
def review(
    action: str, payload: T, *, schema: dict[str, Any] | None = None, **options: Unpack[Options]
) -> Decision[T]: ...
def review(action: str, payload: Any, *, schema: Any = None, **options: Unpack[Options]) -> Decision[Any]:
    """Pause until a person decides on `payload`, in a sync or async node or tool.

    Act on the decision's `payload`, never on the one passed in: the node runs again from its top on
    resume, and may draft something else. `editable` is True, False or the fields that may be edited.
    `schema` checks edits; a Pydantic payload brings its own.
    """
    from pydantic import BaseModel

    from reviews.gate.asking import ask
    from reviews.gate.envelope import Envelope
    from reviews.runtime.answers import Task

    refuse_unknown("review()", options, Options.__optional_keys__)
    task = Task("review()")
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        payload = schema.model_validate(payload, by_name=True)
    elif schema is None and isinstance(payload, BaseModel):
        schema = type(payload)
    given = {"action": action, "payload": payload, "json_schema": schema, "call": task.tool_call_id}
    return ask(task, Envelope.model_validate(given | options), payload)
