"""A payment that the test and a child process both make. It waits for a line on standard input if told to."""

import sys
from pathlib import Path

from reviews.gate import once
from tests.gate.graphs import run


def payer(**settings):
    @once(ignore=["hold"], **settings)
    def pay(bank, hold=False):
        with Path(bank).open("a") as payments:
            payments.write("paid\n")
        if hold:
            print("paying", flush=True)
            return sys.stdin.readline().strip()
        return "a second receipt"

    return pay


if __name__ == "__main__":
    run(lambda: payer()(sys.argv[1], hold=True))
