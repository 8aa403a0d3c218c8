import uuid
from datetime import UTC, datetime

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from reviews.models.audit import Content
from reviews.models.people import User


class Status(models.TextChoices):
    PENDING = "pending"
    DELIVERING = "delivering"
    DELIVERED = "delivered"
    FAILED = "failed"
    IN_DOUBT = "in_doubt", "In doubt"
    ENDED = "ended"
    WITHDRAWN = "withdrawn"


TROUBLED = (Status.FAILED, Status.IN_DOUBT)
OPEN = (Status.PENDING, Status.DELIVERING, *TROUBLED)
IS_PENDING = Q(status=Status.PENDING)
# Always true. It keeps an index from queries for one status, for which the planner would choose it and
# then walk through all of history before the first pending pause.
ANY_STATUS = Q(revision__gt=0)
CAME_BACK = Q(status__in=TROUBLED) | Q(IS_PENDING, revision__gt=1)
IS_UNANSWERABLE = IS_PENDING & Q(problem__gt="")
# What the sweep has still to do, once `stale_at` or `expires_at` has passed.
TO_REMIND = IS_PENDING & (Q(reminded_at=None) | Q(reminded_at__lt=F("stale_at")))
TO_EXPIRE = Q(status__in=(Status.PENDING, *TROUBLED), expires_at__isnull=False) & (
    Q(spared_at=None) | Q(spared_at__lt=F("expires_at"))
)


class Pause(models.Model):
    """One pending interrupt or static breakpoint, and what became of it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)

    # Where the graph waits.
    thread_id = models.TextField()
    key = models.TextField()  # the interrupt's id, or "breakpoint:" and the checkpoint's id
    checkpoint_id = models.TextField()
    nodes = ArrayField(models.TextField())  # from the root graph's node in to the one that asks
    graph = models.TextField(default="")  # empty where no configured graph fits
    requested_by = models.TextField(default="")
    paused_at = models.DateTimeField()

    # What it asks.
    revision = models.PositiveIntegerField(default=1)
    content = models.ForeignKey(Content, models.PROTECT, db_index=False, related_name="+")
    stamp = models.TextField(default="")  # of the stored bytes last read, to skip unchanged payloads
    payload_digest = models.TextField()  # equal for equal payloads, so an erasure clears it and the stamp
    digest = models.TextField()  # what a verdict must quote: this pause, revision, payload and proposed edit
    action = models.TextField(default="")
    preview = models.TextField(default="")
    search = SearchVectorField(null=True)

    # How it can be answered.
    format = models.TextField(default="")
    offers = ArrayField(models.TextField(), default=list)
    problem = models.TextField(default="")  # why some or all verdicts are not on offer
    signatures_needed = models.PositiveSmallIntegerField(default=1)
    signatures_given = models.PositiveSmallIntegerField(default=0)

    # What has happened.
    status = models.CharField(choices=Status, default=Status.PENDING)
    reason = models.TextField(default="")  # a sentence on the status; holds no payload value
    changed_at = models.DateTimeField(default=timezone.now)
    retry_at = models.DateTimeField(null=True)  # when a worker should look at a `delivering` pause again

    # Who is on it, and by when.
    claimed_by = models.ForeignKey(User, models.SET_NULL, null=True, db_index=False, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    stale_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    reminded_at = models.DateTimeField(null=True)
    spared_at = models.DateTimeField(null=True)  # when the sweep escalated it instead of ending its thread
    escalated_to = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_pause_per_interrupt", fields=["thread_id", "key"]),
            models.CheckConstraint(name="pause_status_is_known", condition=Q(status__in=Status.values)),
            # Workers find lost deliveries by `retry_at`, so one without it could wait for ever.
            models.CheckConstraint(
                name="delivering_pause_has_a_retry_time",
                condition=~Q(status=Status.DELIVERING) | Q(retry_at__isnull=False),
            ),
        ]
        indexes = [
            models.Index(name="pause_by_status", fields=["status", "paused_at", "id"]),
            models.Index(name="pause_by_graph", fields=["graph", "paused_at", "id"], condition=IS_PENDING),
            models.Index(name="pause_by_action", fields=["action", "paused_at", "id"], condition=IS_PENDING),
            models.Index(name="pause_by_age", fields=["paused_at", "id"], condition=ANY_STATUS),
            models.Index(name="pause_decided", fields=["changed_at", "id"], condition=~IS_PENDING),
            models.Index(
                name="decided_by_graph", fields=["graph", "changed_at", "id"], condition=~IS_PENDING
            ),
            models.Index(name="decided_by_action", fields=["action", "changed_at"], condition=~IS_PENDING),
            models.Index(
                name="decided_payload", fields=["payload_digest", "changed_at"], condition=~IS_PENDING
            ),
            models.Index(name="pause_came_back", fields=["changed_at"], condition=CAME_BACK),
            models.Index(name="pause_stale", fields=["stale_at", "id"], condition=IS_PENDING),
            models.Index(name="pause_to_remind", fields=["stale_at"], condition=TO_REMIND),
            models.Index(name="pause_to_expire", fields=["expires_at"], condition=TO_EXPIRE),
            models.Index(name="pause_unanswerable", fields=["paused_at", "id"], condition=IS_UNANSWERABLE),
            models.Index(name="pause_due", fields=["expires_at"], condition=IS_PENDING & ~Q(expires_at=None)),
            models.Index(name="pause_claimed", fields=["claimed_by"], condition=~Q(claimed_by=None)),
            models.Index(name="pause_retry", fields=["retry_at"], condition=Q(status=Status.DELIVERING)),
            GinIndex(name="pending_search", fields=["search"], condition=IS_PENDING),
            GinIndex(name="decided_search", fields=["search"], condition=~IS_PENDING),
        ]

    @property
    def node(self) -> str:
        return self.nodes[-1] if self.nodes else ""

    @property
    def listed_at(self) -> datetime:
        """Its id starts with that time, in milliseconds."""
        return datetime.fromtimestamp((self.id.int >> 80) / 1000, UTC)

    @property
    def is_breakpoint(self) -> bool:
        return self.key.startswith("breakpoint:")

    @property
    def claimant(self) -> User | None:
        """Who holds the claim now. A claim lapses by the clock alone."""
        return self.claimed_by if self.claimed_until and self.claimed_until > timezone.now() else None
