"""Keeping the worker running for as long as the site does, and no longer."""

import logging
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from typing import Self

logger = logging.getLogger(__name__)

FIRST_DELAY, LONGEST_DELAY = 0.5, 15.0


def stop_signals() -> list[signal.Signals]:
    """Under nohup, a hang-up stays ignored."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


class Supervisor:
    """Runs a child that stops when its standard input closes, as it does if this process is killed."""

    def __init__(self, command: list[str], environ: Mapping[str, str]) -> None:
        self._command, self._environ = command, environ
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._thread = threading.Thread(target=self._keep_running, name="supervisor", daemon=True)

    def __enter__(self) -> Self:
        self._start()
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._starting:
            self._stopping.set()
        self._child.terminate()
        try:
            logger.info("Waiting for the worker to finish. Interrupt again to stop it now.")
            self._thread.join()
        except KeyboardInterrupt:
            self._child.kill()
            self._child.wait()

    def _start(self) -> None:
        # In a session of its own, so that Ctrl-C reaches it once, through us.
        self._child = subprocess.Popen(
            self._command, env=self._environ, stdin=subprocess.PIPE, start_new_session=True
        )

    def _keep_running(self) -> None:
        delay = FIRST_DELAY
        while True:
            started = time.monotonic()
            with self._child:
                status = self._child.wait()
            if self._stopping.is_set():
                return
            if time.monotonic() - started > LONGEST_DELAY:
                delay = FIRST_DELAY
            logger.error("The worker exited with status %s. Starting another in %s s.", status, delay)
            self._stopping.wait(delay)
            delay = min(2 * delay, LONGEST_DELAY)
            with self._starting:
                if self._stopping.is_set():
                    return
                self._start()
