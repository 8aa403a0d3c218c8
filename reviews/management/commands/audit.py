import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from reviews.payloads.text import counted
from reviews.workflow.auditlog import export, reading, verify
from reviews.workflow.errors import Refused


class Command(BaseCommand):
    help = "Verify or export the audit log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        tasks = parser.add_subparsers(dest="task", required=True)
        checking = tasks.add_parser("verify", help="Check the chain, and name the first bad event.")
        checking.add_argument("file", nargs="?", type=Path, help="an export; by default the table is checked")
        how = checking.add_mutually_exclusive_group()
        how.add_argument("--head", type=_hash, metavar="HASH", help="an earlier head, to find a cut tail")
        how.add_argument(
            "--filtered", action="store_true", help="the export has gaps: compare it with the table"
        )

        writing = tasks.add_parser("export", help="Write events, oldest first.")
        writing.add_argument(
            "--format", choices=export.MEDIA_TYPES, help="by default jsonl, or csv for a .csv file"
        )
        writing.add_argument(
            "--output", "-o", type=Path, metavar="FILE", help="a new file; by default standard output"
        )
        for name, field in reading.Filters.model_fields.items():
            writing.add_argument(f"--{name.replace('_', '-')}", help=field.description)

    def needs_tables(self, options: dict[str, Any]) -> bool:
        return not options.get("file") or bool(options.get("filtered"))

    def handle(self, *args: Any, task: str, **options: Any) -> None:
        try:
            if task == "verify":
                self.verify(options["file"], options["head"] or "", options["filtered"])
            else:
                self.export(reading.filters_from(options), options["format"], options["output"])
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        except OSError as error:
            raise Refused(f"{error.filename or 'The export'}: {error.strerror}.") from None

    def verify(self, path: Path | None, head: str, filtered: bool) -> None:
        if path:
            with path.open(encoding="utf-8-sig", newline="") as file:
                chain = verify.filtered_export(file) if filtered else verify.whole_export(file, head)
        elif filtered:
            raise Refused("--filtered is for an export. Name its file.")
        else:
            chain = verify.table(head)
        said = f"Verified {counted(chain.count, 'event')}."
        if chain.unchecked:
            said += f" The content of {chain.unchecked:,} was erased{' or withheld' if filtered else ''}."
        more = (
            "Each is in the table. The file cannot show that none was left out."
            if filtered
            else f"Head: {chain.hash}"
        )
        self.stdout.write(f"{said}\n{more}")

    def export(self, filters: reading.Filters, format: export.Format | None, path: Path | None) -> None:
        format = format or ("csv" if path and path.suffix.lower() == ".csv" else "jsonl")
        chunks = export.write(reading.Listing(None, filters, newest_first=False), format)
        if path:
            _save(chunks, path)
        else:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()


def _save(chunks: Iterable[bytes], path: Path) -> None:
    """An earlier export is evidence, so it is never replaced. A part of one would pass for the whole."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            file.writelines(chunks)
            file.flush()
        except BaseException:
            path.unlink()
            raise


def _hash(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", hash := text.strip().lower()):
        raise ArgumentTypeError("a head is the 64 hexadecimal digits that `audit verify` printed")
    return hash
