"""What a runner writes to its standard output and error. Graphs and their libraries put payloads there."""

import logging
import threading
from functools import partial
from typing import IO

logger = logging.getLogger(__name__)

LONGEST_LINE = 64 * 1024
WITHHELD = "A graph wrote output. It can hold payloads, so it is logged only with PAUSEDESK_LOG_LEVEL=debug."


class Output:
    def __init__(self, stream: IO[bytes]) -> None:
        self._last = ""
        self._reader = threading.Thread(target=self._read, args=[stream], name="runner output", daemon=True)
        self._reader.start()

    def last_line(self) -> str:
        """Of a runner that has ended. A process that it started may keep the stream open."""
        self._reader.join(1)
        return self._last

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for line in iter(partial(stream.readline, LONGEST_LINE), b""):
                if text := line.decode(errors="replace").rstrip():
                    if logger.isEnabledFor(logging.DEBUG):
                        logger.debug("%s", text)
                    elif not self._last:
                        logger.info(WITHHELD)
                    self._last = text
