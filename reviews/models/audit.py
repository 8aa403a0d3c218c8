import uuid

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models.fields.json import KT
from django.utils import timezone


class Content(models.Model):
    """A payload, a verdict's values or an error's text: everything that an admin can erase."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    thread_id = models.TextField()
    digest = models.TextField()  # SHA-256 of the salt and the encoded value, before any encryption
    json_digest = models.TextField()  # of the plain JSON that exports show
    cipher = models.TextField(default="")  # the application serializer's type tag, where it encrypts
    data = models.BinaryField(null=True)  # the salt and the value; null once erased

    class Meta:
        indexes = [models.Index(name="content_thread", fields=["thread_id"])]


class Event(models.Model):
    """One row of the audit log. It names people and pauses by value, so that it outlives both."""

    seq = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    kind = models.TextField()
    thread_id = models.TextField(default="")
    graph = models.TextField(default="")
    pause_id = models.UUIDField(null=True)
    action = models.TextField(default="")
    digest = models.TextField(default="")
    facts = models.JSONField(default=dict)  # strings, whole numbers and booleans; never a payload's values
    content = models.ForeignKey(
        Content, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    content_digest = models.TextField(default="")
    json_digest = models.TextField(default="")
    previous = models.TextField()
    hash = models.TextField()

    class Meta:
        indexes = [
            models.Index(name="event_thread", fields=["thread_id", "seq"]),
            models.Index(name="event_graph", fields=["graph", "seq"]),
            models.Index(name="event_actor", fields=["actor", "seq"]),
            models.Index(name="event_kind", fields=["kind", "seq"]),
            models.Index(name="event_action", fields=["action", "seq"]),
            models.Index(name="event_at", fields=["at", "seq"]),
            models.Index(
                KT("facts__verdict"), "seq", name="event_verdict", condition=models.Q(kind="decided")
            ),
        ]


class EventWords(models.Model):
    """The words that find an event. They are kept apart from it, so that an erasure can remove them."""

    seq = models.BigIntegerField(primary_key=True)
    words = SearchVectorField()

    class Meta:
        indexes = [GinIndex(name="event_words", fields=["words"])]
