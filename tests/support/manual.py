"""The examples in the manual, so that tests can run them as they are written."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, language, holding=""):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())
    return [block for block in found if holding in block]


def block(page, language, holding=""):
    (only,) = blocks(page, language, holding)
    return only
