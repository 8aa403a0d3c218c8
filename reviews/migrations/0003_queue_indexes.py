from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0002_immutable_events"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["action", "paused_at", "id"],
                name="pause_by_action",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(fields=["paused_at", "id"], name="pause_by_age"),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending"), _negated=True),
                fields=["changed_at", "id"],
                name="pause_decided",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending"), _negated=True),
                fields=["graph", "changed_at", "id"],
                name="decided_by_graph",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending"), _negated=True),
                fields=["action", "changed_at"],
                name="decided_by_action",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending"), _negated=True),
                fields=["payload_digest", "changed_at"],
                name="decided_payload",
            ),
        ),
    ]
