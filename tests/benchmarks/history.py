"""A long history: copies of pauses that were really decided and delivered, with a chain that verifies.

It runs as a script, in the environment of the site that it fills.
"""

import sys
import uuid
from hashlib import md5

from console import startup

BATCH = 100  # copies of the sample at a time
RENAMED = {"id", "pause_id", "verdict_id", "content_id", "detail_id"}
SAMPLE = "SELECT id FROM reviews_pause WHERE thread_id LIKE 'sample-%%' AND status = 'delivered'"
WHERE = {
    "content": "thread_id LIKE 'sample-%%'",
    "pause": f"id IN ({SAMPLE})",
    "verdict": f"pause_id IN ({SAMPLE})",
    "signature": f"verdict_id IN (SELECT id FROM reviews_verdict WHERE pause_id IN ({SAMPLE}))",
    "delivery": f"pause_id IN ({SAMPLE})",
}


def renamed(value, copy):
    return value and uuid.UUID(md5(f"{value}{copy}".encode()).hexdigest())


def copied_column(field):
    name = f'"{field.column}"'
    if field.column in RENAMED:
        return f"md5({name}::text || n)::uuid"
    if field.column == "thread_id":
        return "'past-' || n || substr(thread_id, 7)"
    return f"{name} - n * interval '1 min'" if field.column in ("paused_at", "changed_at") else name


def grow(events):
    from django.apps import apps
    from django.db import connection, transaction

    from reviews.models import Event
    from reviews.workflow import audit
    from reviews.workflow.auditlog import search

    sample = list(Event.objects.filter(thread_id__startswith="sample-").order_by("seq").values())
    copies = -((Event.objects.count() - events) // len(sample))
    for first in range(1, copies + 1, BATCH):
        numbers = range(first, min(first + BATCH, copies + 1))
        with transaction.atomic(), connection.cursor() as cursor:
            for name, where in WHERE.items():
                meta = apps.get_model("reviews", name)._meta
                fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
                if first == 1:
                    cursor.execute(
                        f"CREATE TEMP TABLE sample_{name} AS SELECT * FROM {meta.db_table} WHERE {where}", []
                    )
                columns = ", ".join(f'"{field.column}"' for field in fields)
                cursor.execute(
                    f"INSERT INTO {meta.db_table} ({columns}) SELECT {', '.join(map(copied_column, fields))}"
                    f" FROM sample_{name}, generate_series(%s, %s) n",
                    [numbers[0], numbers[-1]],
                )
            audit.append([Event(**copy_of(event, number)) for number in numbers for event in sample])
    while search.catch_up(60):
        pass
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    connection.close_pool()


def copy_of(event, number):
    names = {name: renamed(event[name], number) for name in ("pause_id", "content_id")}
    return event | names | {"thread_id": f"past-{number}{event['thread_id'][6:]}"}


if __name__ == "__main__":
    startup.setup()
    grow(int(sys.argv[1]))
