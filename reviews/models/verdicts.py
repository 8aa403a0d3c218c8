import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviews.models.audit import Content
from reviews.models.pauses import Pause


class Verdict(models.Model):
    """An answer to one revision of a pause. It collects signatures until `decided_at` is set."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    pause = models.ForeignKey(Pause, models.CASCADE, related_name="verdicts")
    revision = models.PositiveIntegerField()
    kind = models.TextField()
    in_part = models.BooleanField(default=False, db_default=False)  # some actions of a batch do not run
    content = models.ForeignKey(Content, models.PROTECT, db_index=False, related_name="+")
    # What the drift guard may let pass, by the config that the resume value was built under.
    may_differ = ArrayField(models.TextField(), default=list)
    acts_on_payload = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True)
    void = models.BooleanField(default=False)  # replaced by an edit or a reject before it was decided

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_verdict_per_pause", fields=["pause", "revision"], condition=Q(void=False)
            ),
            models.CheckConstraint(name="decided_is_final", condition=Q(void=False) | Q(decided_at=None)),
        ]


class Signature(models.Model):
    verdict = models.ForeignKey(Verdict, models.CASCADE, db_index=False, related_name="signatures")
    email = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="one_signature_per_person", fields=["verdict", "email"])]
        indexes = [models.Index(name="signature_by_person", fields=["email", "at"])]


class Delivery(models.Model):
    """One attempt to hand a verdict to the graph, or to carry out an operator's order."""

    class Task(models.TextChoices):
        RESUME = "resume"
        CONTINUE = "continue"
        ASK_AGAIN = "ask_again"
        END = "end"

    pause = models.ForeignKey(Pause, models.CASCADE, related_name="deliveries")
    thread_id = models.TextField()
    verdict = models.ForeignKey(Verdict, models.CASCADE, null=True, db_index=False, related_name="+")
    task = models.CharField(choices=Task, default=Task.RESUME)
    actor = models.TextField()
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    handed_over_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    outcome = models.TextField(default="")
    # The error or the steps that were in flight, for the operator.
    detail = models.ForeignKey(Content, models.PROTECT, null=True, db_index=False, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_delivery_per_pause", fields=["pause"], condition=Q(finished_at=None)
            ),
            models.UniqueConstraint(
                name="one_run_per_thread",
                fields=["thread_id"],
                condition=Q(finished_at=None, started_at__isnull=False),
            ),
        ]
        indexes = [models.Index(name="delivery_queue", fields=["thread_id"], condition=Q(finished_at=None))]
