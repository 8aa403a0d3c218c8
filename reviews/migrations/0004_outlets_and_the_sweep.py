import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0003_queue_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Outlet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("webhook", models.TextField(default="")),
                ("cursor", models.BigIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("paced_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(default="")),
            ],
        ),
        migrations.RemoveIndex(
            model_name="pause",
            name="pause_stale",
        ),
        migrations.RemoveField(
            model_name="pause",
            name="notified_at",
        ),
        migrations.AddField(
            model_name="pause",
            name="spared_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending")), fields=["stale_at", "id"], name="pause_stale"
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(
                    ("status", "pending"),
                    models.Q(
                        ("reminded_at", None), ("reminded_at__lt", models.F("stale_at")), _connector="OR"
                    ),
                ),
                fields=["stale_at"],
                name="pause_to_remind",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(
                    ("expires_at__isnull", False),
                    ("status__in", ("pending", "failed", "in_doubt")),
                    models.Q(("spared_at", None), ("spared_at__lt", models.F("expires_at")), _connector="OR"),
                ),
                fields=["expires_at"],
                name="pause_to_expire",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending"), ("problem__gt", "")),
                fields=["paused_at", "id"],
                name="pause_unanswerable",
            ),
        ),
        migrations.AddField(
            model_name="outlet",
            name="user",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="outlet",
            constraint=models.UniqueConstraint(
                condition=models.Q(("user", None)), fields=("webhook",), name="one_outlet_per_webhook"
            ),
        ),
        migrations.AddConstraint(
            model_name="outlet",
            constraint=models.CheckConstraint(
                condition=models.Q(("user", None), ("webhook", ""), _connector="XOR"),
                name="outlet_is_mail_or_webhook",
            ),
        ),
    ]
