from django.db import models
from django.utils import timezone


class Graph(models.Model):
    """What a runner last found on loading a configured graph. The site reads this and imports none."""

    name = models.TextField(primary_key=True)
    shape = models.JSONField(null=True)  # kept from the last good load while `error` is set
    error = models.TextField(default="")
    loaded_at = models.DateTimeField(default=timezone.now)
    unreviewed_breakpoints = models.PositiveIntegerField(default=0)  # threads waiting at one


class Heartbeat(models.Model):
    """The last word from the watcher, and from each worker."""

    WATCHER = "watcher"

    name = models.TextField(primary_key=True)  # WATCHER, or a worker's host and process id
    seen_at = models.DateTimeField(default=timezone.now)
    ok_at = models.DateTimeField(null=True)  # for the watcher: when the checkpointer was last read
    error = models.TextField(default="")
    backlog = models.PositiveIntegerField(default=0)  # threads still to import, or runs in flight

    @staticmethod
    def report(name: str, **news: object) -> None:
        """Mark it as seen now. Fields that `news` leaves out keep their last values."""
        beat, fields = Heartbeat(name=name, **news), ["seen_at", *news]
        Heartbeat.objects.bulk_create(
            [beat], update_conflicts=True, unique_fields=["name"], update_fields=fields
        )
