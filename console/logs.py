"""Log lines, as text or JSON, with no payloads, tokens or secrets."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}
SECRETS = re.compile(r"(?<=/password/reset/key/)[^/\s]+|(?<=\bpd_)[\w-]{20,}|(?<=://)[^/\s]+(?=@)")


class Formatter(logging.Formatter):
    """An exception's text can quote a payload, so it is left out unless `verbose` is set."""

    def __init__(self, *, as_json: bool, verbose: bool) -> None:
        super().__init__()
        self.as_json, self.verbose = as_json, verbose

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = _masked(record.getMessage())
        # A library's extra fields can hold an exception's text or a job's result.
        is_ours = record.name.partition(".")[0] in ("console", "reviews")
        facts = {
            name: _masked(value) if isinstance(value, str) else value
            for name, value in vars(record).items()
            if is_ours and name not in BUILT_IN and isinstance(value, str | int | float)
        }
        error = _masked(self._trace(record.exc_info[1])) if record.exc_info else ""
        if self.as_json:
            head = {"time": time, "level": record.levelname.lower(), "logger": record.name}
            return json.dumps(facts | head | {"message": message} | ({"error": error} if error else {}))
        pairs = (f"{name}={json.dumps(value)}" for name, value in facts.items())
        # Escaped, so that a thread id cannot forge a line or drive the terminal.
        text = message if message.isprintable() else repr(message)[1:-1]
        return f"{' '.join([time, record.levelname, record.name, text, *pairs])}\n{error}".rstrip()

    def _trace(self, error: BaseException | None) -> str:
        if error is None:
            return ""
        if self.verbose:
            return "".join(traceback.format_exception(error))
        kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
        return "".join([*traceback.format_tb(error.__traceback__), kind])


def _masked(text: str) -> str:
    return SECRETS.sub("***", text)
