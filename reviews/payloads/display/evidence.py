"""The evidence for a field: a confidence, an image crop and raw OCR text."""

import base64
import re
from dataclasses import dataclass, replace
from decimal import Decimal

from reviews.payloads.values import Value

LOW_CONFIDENCE = 0.8

_PARTS = {
    **dict.fromkeys(("confidence", "confidences"), "confidence"),
    **dict.fromkeys(("crop", "crops", "crop_url", "image_crop"), "crop"),
    **dict.fromkeys(("ocr", "ocr_text", "raw_ocr", "raw_text"), "ocr"),
}
_DATA_URL = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


@dataclass(frozen=True, slots=True)
class Evidence:
    confidence: float | Decimal | None = None
    crop: str | bytes | None = None
    ocr: str | None = None

    @property
    def share(self) -> float:
        """The confidence between 0 and 1. Some extractors count to 100."""
        given = float(self.confidence or 0)
        return given / 100 if given > 1 else given

    @property
    def is_low(self) -> bool:
        return self.confidence is not None and self.share < LOW_CONFIDENCE


def image_source(value: Value) -> str:
    """A data URL, if the value is an image that the payload itself holds."""
    if isinstance(value, str):
        return value if _DATA_URL.fullmatch(value) else ""
    kinds = (
        kind for start, kind in _SIGNATURES.items() if isinstance(value, bytes) and value.startswith(start)
    )
    return next((f"data:image/{kind};base64,{base64.b64encode(value).decode()}" for kind in kinds), "")


def take(mapping: dict[Value, Value]) -> tuple[Evidence | None, dict[Value, Value]]:
    """The evidence among a mapping's keys, and the keys that are left."""
    parts: dict[str, Value] = {}
    rest = {}
    for key, item in mapping.items():
        if (part := _PARTS.get(key)) and part not in parts and _fits(part, item):
            parts[part] = item
        else:
            rest[key] = item
    return Evidence(**parts) if parts else None, rest


def beside(mapping: dict[Value, Value]) -> tuple[dict[Value, Evidence], dict[Value, Value]]:
    """Evidence kept next to the fields, under `evidence` or as a map for each part, and all that is left."""
    found: dict[Value, Evidence] = {}
    rest = {}
    for key, item in mapping.items():
        given = _by_field(key, item) if key == "evidence" or key in _PARTS else {}
        if given and all(name in mapping and name != key for name in given):
            merged = {name: _merged(found.get(name, Evidence()), parts) for name, parts in given.items()}
            if all(merged.values()):
                found |= {name: evidence for name, evidence in merged.items() if evidence}
                continue
        rest[key] = item
    return (found, rest) if found.keys() <= rest.keys() else ({}, mapping)


def _by_field(key: str, item: Value) -> dict[Value, Value]:
    if not isinstance(item, dict):
        return {}
    return item if key == "evidence" else {name: {key: part} for name, part in item.items()}


def _merged(known: Evidence, parts: Value) -> Evidence | None:
    """None if anything would be left out or overwritten."""
    more, left = take(parts) if isinstance(parts, dict) else (None, {})
    if more is None or left or any(getattr(known, _PARTS[key]) is not None for key in parts):
        return None
    return replace(known, **{_PARTS[key]: item for key, item in parts.items()})


def _fits(part: str, item: Value) -> bool:
    if part == "confidence":
        return type(item) in (int, float, Decimal) and item == item and 0 <= item <= 100
    return isinstance(item, str) or (part == "crop" and bool(image_source(item)))
