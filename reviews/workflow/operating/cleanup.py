"""Deleting what has served its purpose. Pauses, verdicts and events are never cleaned up."""

from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from reviews.models import Heartbeat, Outlet

KEEP_FAILED_JOBS = 24  # hours; a job that succeeds is deleted at once
KEEP_SILENT_WORKERS = timedelta(hours=1)
KEEP_WEBHOOKS = timedelta(days=1)


def clean_up() -> None:
    now = timezone.now()
    Session.objects.filter(expire_date__lt=now).delete()
    Heartbeat.objects.filter(seen_at__lt=now - KEEP_SILENT_WORKERS).exclude(name=Heartbeat.WATCHER).delete()
    # Only after a while, as another worker may already have a newer config than this one.
    removed = Outlet.objects.filter(user=None).exclude(webhook__in=settings.CONFIG.webhooks)
    removed.filter(due_at__lt=now - KEEP_WEBHOOKS).exclude(sent_at__gt=now - KEEP_WEBHOOKS).delete()
    with connection.cursor() as cursor:  # Django drops expired entries only once its cache is full.
        table = connection.ops.quote_name(str(settings.CACHES["default"]["LOCATION"]))
        cursor.execute(f"DELETE FROM {table} WHERE expires < %s", [now])
