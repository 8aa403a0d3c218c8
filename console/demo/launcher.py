"""Starting runs from the site, which never imports a graph. A child process plays the team's application."""

import subprocess
import sys
import threading
from contextlib import suppress

COMMAND = [sys.executable, "-P", "-m", "console.demo.application"]


class Launcher:
    """The child takes one order a line, answers with thread ids, and ends when its input closes."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[str] | None = None
        self._turn = threading.Lock()

    def start(self, order: str) -> list[str]:
        """Run the order's threads until they pause. Raises OSError if the child fails."""
        with self._turn:
            self.send(order)
            return self.receive()

    def send(self, order: str) -> None:
        if self._child is None or self._child.poll() is not None:
            self.close()
            self._child = subprocess.Popen(
                COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
            )
        print(order, file=self._child.stdin, flush=True)

    def receive(self) -> list[str]:
        output = self._child and self._child.stdout
        if threads := output and output.readline().split():
            return threads
        self.close()
        raise ChildProcessError("The sample agents could not be started. The terminal shows why.")

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(BrokenPipeError), child:
                child.kill()


launcher = Launcher()
