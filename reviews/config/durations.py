"""Lengths of time as people write them: "90s", "24h", "1h 30m", "3 days"."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator

UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}
# At most two decimals, so that "1.000h" is refused rather than read as one hour or a thousand.
PART = re.compile(r"(\d{1,8}(?:\.\d{1,2})?)\s*([a-zA-Z]+)(?:,|\s+and\b)?\s*")
LONGEST = timedelta(days=36500)


def parse_duration(text: object) -> timedelta:
    if isinstance(text, timedelta):
        return text
    written = str(text).strip()
    if any(unit == "M" for _, unit in PART.findall(written)):
        raise ValueError(f'{text!r} could be minutes or months. Write "30min" or "30d"')
    parts = [(number, unit.lower()) for number, unit in PART.findall(written)]
    if not parts or PART.sub("", written) or any(unit not in UNITS for _, unit in parts):
        raise ValueError(f'{text!r} is not a length of time. Write a number and a unit: "30m", "24h" or "7d"')
    seconds = sum(float(number) * UNITS[unit] for number, unit in parts)
    if seconds > LONGEST.total_seconds():
        raise ValueError(f"{text!r} is more than 100 years")
    return timedelta(seconds=seconds)


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
