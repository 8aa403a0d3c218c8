import sys
from collections import Counter
from typing import Any

from django.core.management import BaseCommand, CommandParser

from reviews.connect.doctor import examine
from reviews.connect.findings import Finding
from reviews.connect.questions import BLANK, LEGEND
from reviews.payloads.text import counted


class Command(BaseCommand):
    help = (
        "Check the databases, config, graphs and mail, and say how to mend each. Exits with 1 on a failure."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--strict", action="store_true", help="exit with 1 on a warning too")

    def handle(self, *args: Any, strict: bool, **options: Any) -> None:
        levels: Counter[str] = Counter()
        lacks_format = False
        for line in examine():
            if isinstance(line, Finding):
                levels[line.level] += 1
                lacks_format |= BLANK in line.mend
            self.stdout.write(str(line) if isinstance(line, Finding) else f"\n{line}")
            self.stdout.flush()
        if lacks_format:
            self.stdout.write(f"\n{LEGEND}")
        self.stdout.write(f"\n{counted(levels['FAIL'], 'failure')}, {counted(levels['warn'], 'warning')}.")
        if levels["FAIL"] or (strict and levels["warn"]):
            sys.exit(1)
