"""Writing TOML's keys and strings, for messages and for `pausedesk init`."""

import json
import re


def string(text: str) -> str:
    # TOML's escapes are JSON's, except that it also refuses a bare DEL.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def key(*names: str) -> str:
    """A dotted key, with the parts quoted that need it."""
    return ".".join(name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else string(name) for name in names)
