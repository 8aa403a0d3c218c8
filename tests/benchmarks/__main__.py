"""Runs the real site and worker on seeded databases, and prints each figure beside its baseline."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from console.postgres import LocalPostgres
from tests.benchmarks import browser, delivering, figures, inputs, pages, watching
from tests.benchmarks.stand import Stand


def speed(stand_of, scale):
    with stand_of(scale // 10, fresh=True) as stand:
        watching.first_import(stand)
        watching.without_the_trigger(stand)
        pages.inbox(stand)
        delivering.one_verdict(stand)
        delivering.slow_graphs(stand)
        browser.desk(stand)
        pages.crowd(stand)
        delivering.draining(stand)


def size(stand_of, scale):
    with stand_of(scale // 100) as small, stand_of(scale) as large:
        for stand in (small, large):
            stand.start_worker()
            pages.give_history(stand)
        watching.with_the_trigger(large)
        pages.flatness(small, large)
        pages.memory(small, large)
        inputs.whole_table_commands(small, large)


def awkward(stand_of, scale):
    with stand_of(1000, fresh=True) as stand:
        stand.start_worker()
        inputs.start_ups(stand)
        inputs.large_payloads(stand)
        inputs.long_threads(stand)
        inputs.fan_outs(stand)


PARTS = {part.__name__: part for part in (speed, size, awkward)}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--threads", type=int, default=1_000_000, help="The largest size.")
    parser.add_argument("--keep", type=Path, help="A folder in which seeded databases are kept between runs.")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        cluster = stack.enter_context(LocalPostgres(folder / "postgres"))
        print(figures.HEADER)
        for name in options.only or PARTS:
            PARTS[name](
                lambda n, fresh=False: Stand(cluster, folder / str(n), n, fresh=fresh), options.threads
            )


main()
