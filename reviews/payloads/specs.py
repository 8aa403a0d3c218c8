"""The parts of pausedesk.toml that describe formats, signatures and wording."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, field_validator, model_validator

Kind: TypeAlias = Literal["approve", "edit", "reject", "answer"]
NamedFormat: TypeAlias = Literal["verdict", "bool", "yes_no", "word", "text", "choice"]

KINDS: tuple[Kind, ...] = get_args(Kind)
PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


class _Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class LiteralFormat(_Spec):
    """Fixed resume values. A verdict that is left out, and so None, is not offered."""

    approve: Any = None
    reject: Any = None

    @model_validator(mode="after")
    def _tell_apart(self) -> Self:
        if self.approve is None and self.reject is None:
            raise ValueError("give a value for approve, for reject, or for both")
        if self.approve == self.reject:
            raise ValueError("approve and reject have the same value, so a reject would approve")
        return self


class FunctionFormat(_Spec):
    function: str
    verdicts: tuple[Kind, ...] = Field(min_length=1)

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, function: str) -> str:
        source, _, name = function.strip().rpartition(":")
        if not source or not name.isidentifier():
            raise ValueError('write it as "file.py:name" or "package.module:name"')
        return function.strip()


def _format_kind(value: object) -> str | None:
    if isinstance(value, dict):
        return "function" if "function" in value or "verdicts" in value else "literal"
    if isinstance(value, _Spec):
        return "function" if isinstance(value, FunctionFormat) else "literal"
    return "named" if value in get_args(NamedFormat) else None


FormatSpec: TypeAlias = Annotated[
    Annotated[NamedFormat, Tag("named")]
    | Annotated[LiteralFormat, Tag("literal")]
    | Annotated[FunctionFormat, Tag("function")],
    Discriminator(
        _format_kind,
        custom_error_type="format",
        custom_error_message=(
            'a format is "verdict", "bool", "yes_no", "word", "text", "choice", '
            "a table with approve and reject, or a table with function and verdicts"
        ),
    ),
]


class SignatureRule(_Spec):
    """`count` different people sign: always, or where the amount in `field` is above `above`."""

    count: int = Field(ge=1, strict=True)
    field: str | None = Field(default=None, min_length=1)
    above: Decimal | None = Field(default=None, ge=0)

    @field_validator("above", mode="before")
    @classmethod
    def _is_plain(cls, above: object) -> object:
        if isinstance(above, str) and re.fullmatch(r".*,.*|[1-9]\d{0,2}\.\d{3}", above.strip()):
            raise ValueError(f'"{above}" is ambiguous: write it like "25000" or "25.00"')
        return above

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.field is None) != (self.above is None):
            raise ValueError("field and above go together: give both, or only count")
        return self


class Templates(_Spec):
    """Wording from config. `{field}` and `{a.b}` stand for the action's arguments."""

    preview: str | None = None
    button: str | None = None
    reject_button: str | None = None

    @field_validator("preview", "button", "reject_button")
    @classmethod
    def _is_well_formed(cls, template: str | None) -> str | None:
        if template is not None and not template.strip():
            raise ValueError("it is empty: write the wording, or leave the key out")
        if template and re.search("[{}]", PLACEHOLDER.sub("", template)):
            raise ValueError("a brace is unmatched or empty: write {field}, or {{ for a brace itself")
        return template
