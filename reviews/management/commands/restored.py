from contextlib import closing
from typing import Any

from django.core.management import BaseCommand

from reviews.models import Pause
from reviews.models.pauses import OPEN
from reviews.payloads.text import counted, one_line
from reviews.workflow.operating import restoring
from reviews.workflow.stand_in import StandIn


class Command(BaseCommand):
    help = "Run this after restoring a backup, before any worker, so that no action is repeated."

    def handle(self, *args: Any, **options: Any) -> None:
        restoring.doubt_deliveries()  # First, as it holds even if the checkpointer cannot be read.
        with closing(StandIn()) as stand_in:
            stand_in.catch_up()
        restoring.warn_reviewers()
        pauses = Pause.objects.filter(status__in=OPEN).order_by("paused_at", "id")
        for pause in pauses.iterator():
            columns = (pause.status, pause.graph or "-", pause.thread_id, pause.action or pause.node)
            self.stdout.write("\t".join(one_line(text, 1000) for text in columns))
        found = counted(pauses.count(), "open pause")
        self.stdout.write(f"{found}. End the thread of any whose action has run since the backup.")
