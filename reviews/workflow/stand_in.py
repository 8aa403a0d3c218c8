"""Doing a worker's part from a command, whenever no worker is running."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from django.utils import timezone

from reviews.models import Delivery, Heartbeat
from reviews.runtime.runners import NoRunner, Runners
from reviews.workflow import agents
from reviews.workflow.delivering.deliver import Courier
from reviews.workflow.errors import Unavailable
from reviews.workflow.health import health
from reviews.workflow.locks import ThreadLocks
from reviews.workflow.watching.watcher import Watcher
from reviews.workflow.worker import publish

PATIENCE = 30  # seconds without progress
POLL = 0.1


@dataclass
class StandIn:
    locks: ThreadLocks = field(default_factory=ThreadLocks)

    @cached_property
    def runners(self) -> Runners:
        """They start no process until one is asked for."""
        return Runners(agents.runner_setup())

    def catch_up(self) -> None:
        """Return once the checkpointer has been read, by a worker or here. Raises Unavailable."""
        asked_at, give_up = timezone.now(), time.monotonic() + PATIENCE
        while (now := health()).workers:
            if (now.read_at and now.read_at > asked_at) or (time.monotonic() > give_up and not now.importing):
                break
            time.sleep(POLL)
        else:
            try:
                publish(self.runners.current())
            except NoRunner as error:
                raise Unavailable(str(error)) from None
            Watcher(self.runners).look()
        if beat := Heartbeat.objects.filter(name=Heartbeat.WATCHER).exclude(error="").first():
            raise Unavailable(beat.error)

    def finish(self, thread_ids: Collection[str]) -> None:
        """Return once these threads' deliveries are over, or those that are left will not move."""
        queued = Delivery.objects.filter(thread_id__in=thread_ids, finished_at=None)
        before: set[str] = set()
        give_up = 0.0
        while left := set(queued.values_list("thread_id", flat=True)):
            if left != before:
                before, give_up = left, time.monotonic() + PATIENCE
            elif time.monotonic() > give_up:
                return
            for thread_id in () if health().workers else left:
                Courier(self.runners, self.locks).deliver(thread_id)
            time.sleep(POLL)

    def close(self) -> None:
        self.runners.close()
        self.locks.close()
