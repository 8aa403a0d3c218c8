import logging
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from typing import Any

from django.core.management import BaseCommand
from django.utils import timezone

from reviews.config.durations import parse_duration
from reviews.models import Pause, Status
from reviews.payloads.text import counted, one_line
from reviews.templatetags.pausedesk import span
from reviews.workflow import audit
from reviews.workflow.delivering import outcomes
from reviews.workflow.errors import Refused
from reviews.workflow.operating.sweep import Finding, sweep
from reviews.workflow.stand_in import StandIn

NOT_ENDED = "not ended"


class Command(BaseCommand):
    help = "List stale pauses. With --end, end their threads as rejected, running no node."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--older-than",
            type=_length,
            metavar="48h",
            help="Count from when the thread paused. By default, each pause's stale_after.",
        )
        parser.add_argument(
            "--end",
            action="store_true",
            help="End the threads. One with a verdict, signature, failure or doubt is escalated instead.",
        )

    def handle(self, *args: Any, older_than: timedelta | None, end: bool, **options: Any) -> None:
        logging.getLogger(outcomes.__name__).setLevel(logging.WARNING)  # The listing tells of each delivery.
        fates: Counter[str] = Counter()
        with closing(StandIn()) as stand_in:
            for pause, fate, reason in _sweep(stand_in, older_than, end):
                fates[fate] += 1
                age = span(timezone.now() - pause.paused_at)
                columns = (fate, age, pause.graph or "-", pause.thread_id, pause.action or pause.node, reason)
                self.stdout.write("\t".join(one_line(text, 1000) for text in columns if text))
        self.stdout.write(_total(fates, end))
        if fates[NOT_ENDED]:
            raise Refused("Some threads could not be ended. See /ops/.")


def _sweep(stand_in: StandIn, older_than: timedelta | None, end: bool) -> Iterator[tuple[Pause, str, str]]:
    stand_in.catch_up()
    after = None
    while True:
        swept = sweep(audit.SYSTEM, older_than, end, after)
        ending = [found.pause for found in swept.findings if found.fate == "ending"]
        stand_in.finish({pause.thread_id for pause in ending})
        since = Pause.objects.only("status", "reason").in_bulk([pause.id for pause in ending])
        yield from (_outcome(found, since.get(found.pause.id)) for found in swept.findings)
        if (after := swept.next) is None:
            return


def _outcome(found: Finding, since: Pause | None) -> tuple[Pause, str, str]:
    if since is None:
        return found.pause, found.fate, found.reason
    if since.status == Status.ENDED:
        return found.pause, "ended", ""
    if since.status == Status.WITHDRAWN:
        return found.pause, "left", since.reason
    return found.pause, NOT_ENDED, since.reason or "The thread is busy. A worker will end it once it is free."


def _total(fates: Counter[str], end: bool) -> str:
    if not fates:
        return "No pause is stale."
    found = counted(fates.total(), "stale pause")
    if not end:
        return f"{found}. Nothing was ended: --end would end their threads as rejected."
    return f"{found}: {', '.join(f'{count:,} {fate}' for fate, count in fates.items())}."


def _length(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
