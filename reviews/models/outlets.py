from django.db import models
from django.utils import timezone

from reviews.models.people import User


class Outlet(models.Model):
    """How far one person's mail, or one webhook, has followed the audit log. The log is its queue."""

    user = models.OneToOneField(User, models.CASCADE, null=True, related_name="+")
    webhook = models.TextField(default="")  # its name in config
    cursor = models.BigIntegerField(default=0)  # the last event that needs no more sending
    due_at = models.DateTimeField(default=timezone.now)  # nothing is sent before then
    paced_until = models.DateTimeField(default=timezone.now)  # each mail moves it on
    sent_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)  # in a row
    error = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_outlet_per_webhook", fields=["webhook"], condition=models.Q(user=None)
            ),
            models.CheckConstraint(
                name="outlet_is_mail_or_webhook",
                condition=models.Q(user=None) ^ models.Q(webhook=""),
            ),
        ]
