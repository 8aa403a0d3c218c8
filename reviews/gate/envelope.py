"""The value that `review()` pauses with. An author's mistake is refused here, before anyone is asked."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from reviews.runtime.reader import plain


class FieldEvidence(BaseModel):
    model_config = ConfigDict(extra="forbid")

    confidence: float | None = Field(None, ge=0, le=1)
    crop: str | bytes | None = None
    ocr: str | None = None


class Envelope(BaseModel):
    model_config = ConfigDict(title="review()")

    action: str = Field(pattern=r"\S")
    payload: Any
    preview: str | None = None
    button: str | None = None
    reject_button: str | None = None
    description: str | None = None
    evidence: Mapping[str, FieldEvidence] | None = None
    editable: bool | list[str] | None = None
    json_schema: Any = None
    call: str | None = None

    @field_validator("payload")
    @classmethod
    def _as_shown(cls, payload: object) -> object:
        try:
            return plain(payload)
        except (TypeError, ValueError) as error:
            raise ValueError(f"it cannot be stored in a checkpoint: {error}") from None

    @field_validator("editable", mode="plain")
    @classmethod
    def _field_names(cls, editable: object) -> bool | list[str] | None:
        if editable is None or isinstance(editable, bool):
            return editable
        names = [editable] if isinstance(editable, str) else editable
        if isinstance(names, Collection) and all(isinstance(name, str) for name in names):
            # Sorted, because a set's order differs between processes.
            return sorted(names)
        raise ValueError("give True, False or the names of the fields")

    @field_validator("json_schema")
    @classmethod
    def _as_json_schema(cls, schema: object) -> object:
        if isinstance(schema, type) and issubclass(schema, BaseModel):
            return _schema_of(schema)
        if schema is None or isinstance(schema, dict):
            return schema
        raise ValueError("give a Pydantic model class or a JSON Schema")

    def value(self) -> dict[str, Any]:
        given = self.model_dump(exclude_none=True, exclude={"payload", "json_schema"})
        schema = {} if self.json_schema is None else {"schema": self.json_schema}
        return {"pausedesk": 1, **given, "payload": self.payload, **schema}


@lru_cache(maxsize=256)
def _schema_of(model: type[BaseModel]) -> dict[str, Any]:
    """A stored model has its fields' names, not their aliases, and its computed fields too."""
    schema = model.model_json_schema(by_alias=False)
    if model.model_computed_fields:
        schema["properties"] |= {name: {"readOnly": True} for name in model.model_computed_fields}
    return schema
