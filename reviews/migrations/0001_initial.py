import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.fields.json
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Graph",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("shape", models.JSONField(null=True)),
                ("error", models.TextField(default="")),
                ("loaded_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("unreviewed_breakpoints", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ok_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                ("backlog", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="SecretKey",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("value", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("email", models.EmailField(max_length=254, unique=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("auditor", "Auditor"),
                            ("reviewer", "Reviewer"),
                            ("operator", "Operator"),
                            ("admin", "Admin"),
                        ],
                        default="reviewer",
                    ),
                ),
                (
                    "groups",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("is_active", models.BooleanField(default=True)),
                ("wants_mail", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("deactivations", models.PositiveIntegerField(db_default=0, default=0)),
                ("issuer", models.TextField(db_default="", default="")),
                ("subject", models.TextField(db_default="", default="")),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("email", django.db.models.functions.text.Lower("email"))),
                        name="user_email_is_lower_case",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("role__in", ["auditor", "reviewer", "operator", "admin"])),
                        name="user_role_is_known",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("subject", ""), _negated=True),
                        fields=("issuer", "subject"),
                        name="one_user_per_identity",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Content",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("thread_id", models.TextField()),
                ("digest", models.TextField()),
                ("json_digest", models.TextField()),
                ("cipher", models.TextField(default="")),
                ("data", models.BinaryField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["thread_id"], name="content_thread")],
            },
        ),
        migrations.CreateModel(
            name="EventWords",
            fields=[
                ("seq", models.BigIntegerField(primary_key=True, serialize=False)),
                ("words", django.contrib.postgres.search.SearchVectorField()),
            ],
            options={
                "indexes": [django.contrib.postgres.indexes.GinIndex(fields=["words"], name="event_words")],
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("thread_id", models.TextField()),
                ("key", models.TextField()),
                ("checkpoint_id", models.TextField()),
                (
                    "nodes",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None),
                ),
                ("graph", models.TextField(default="")),
                ("requested_by", models.TextField(default="")),
                ("paused_at", models.DateTimeField()),
                ("revision", models.PositiveIntegerField(default=1)),
                ("stamp", models.TextField(default="")),
                ("payload_digest", models.TextField()),
                ("digest", models.TextField()),
                ("action", models.TextField(default="")),
                ("preview", models.TextField(default="")),
                ("search", django.contrib.postgres.search.SearchVectorField(null=True)),
                ("format", models.TextField(default="")),
                (
                    "offers",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("problem", models.TextField(default="")),
                ("signatures_needed", models.PositiveSmallIntegerField(default=1)),
                ("signatures_given", models.PositiveSmallIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("delivering", "Delivering"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("in_doubt", "In doubt"),
                            ("ended", "Ended"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="pending",
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("retry_at", models.DateTimeField(null=True)),
                ("claimed_until", models.DateTimeField(null=True)),
                ("stale_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("reminded_at", models.DateTimeField(null=True)),
                ("spared_at", models.DateTimeField(null=True)),
                ("escalated_to", models.TextField(default="")),
                (
                    "claimed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "content",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.content",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(blank=True)),
                ("prefix", models.TextField()),
                ("hash", models.TextField(unique=True)),
                ("made_by", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("revision", models.PositiveIntegerField()),
                ("kind", models.TextField()),
                ("in_part", models.BooleanField(db_default=False, default=False)),
                (
                    "may_differ",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("acts_on_payload", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("decided_at", models.DateTimeField(null=True)),
                ("void", models.BooleanField(default=False)),
                (
                    "content",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.content",
                    ),
                ),
                (
                    "pause",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="reviews.pause",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Signature",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("email", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "verdict",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="signatures",
                        to="reviews.verdict",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("thread_id", models.TextField()),
                (
                    "task",
                    models.CharField(
                        choices=[
                            ("resume", "Resume"),
                            ("continue", "Continue"),
                            ("ask_again", "Ask Again"),
                            ("end", "End"),
                        ],
                        default="resume",
                    ),
                ),
                ("actor", models.TextField()),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("handed_over_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("outcome", models.TextField(default="")),
                (
                    "detail",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.content",
                    ),
                ),
                (
                    "pause",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="reviews.pause",
                    ),
                ),
                (
                    "verdict",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.verdict",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("seq", models.BigIntegerField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.TextField()),
                ("kind", models.TextField()),
                ("thread_id", models.TextField(default="")),
                ("graph", models.TextField(default="")),
                ("pause_id", models.UUIDField(null=True)),
                ("action", models.TextField(default="")),
                ("digest", models.TextField(default="")),
                ("facts", models.JSONField(default=dict)),
                ("content_digest", models.TextField(default="")),
                ("json_digest", models.TextField(default="")),
                ("previous", models.TextField()),
                ("hash", models.TextField()),
                (
                    "content",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="reviews.content",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["thread_id", "seq"], name="event_thread"),
                    models.Index(fields=["graph", "seq"], name="event_graph"),
                    models.Index(fields=["actor", "seq"], name="event_actor"),
                    models.Index(fields=["kind", "seq"], name="event_kind"),
                    models.Index(fields=["action", "seq"], name="event_action"),
                    models.Index(fields=["at", "seq"], name="event_at"),
                    models.Index(
                        django.db.models.fields.json.KeyTextTransform("verdict", "facts"),
                        models.F("seq"),
                        condition=models.Q(("kind", "decided")),
                        name="event_verdict",
                    ),
                ],
            },
        ),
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
                (
                    "user",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("user", None)), fields=("webhook",), name="one_outlet_per_webhook"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("user", None), ("webhook", ""), _connector="XOR"),
                        name="outlet_is_mail_or_webhook",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(fields=["status", "paused_at", "id"], name="pause_by_status"),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["graph", "paused_at", "id"],
                name="pause_by_graph",
            ),
        ),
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
            index=models.Index(
                condition=models.Q(("revision__gt", 0)), fields=["paused_at", "id"], name="pause_by_age"
            ),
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
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(
                    ("status__in", ("failed", "in_doubt")),
                    models.Q(models.Q(("status", "pending")), ("revision__gt", 1)),
                    _connector="OR",
                ),
                fields=["changed_at"],
                name="pause_came_back",
            ),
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
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "pending"), models.Q(("expires_at", None), _negated=True)),
                fields=["expires_at"],
                name="pause_due",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("claimed_by", None), _negated=True),
                fields=["claimed_by"],
                name="pause_claimed",
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("status", "delivering")), fields=["retry_at"], name="pause_retry"
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("status", "pending")), fields=["search"], name="pending_search"
            ),
        ),
        migrations.AddIndex(
            model_name="pause",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("status", "pending"), _negated=True),
                fields=["search"],
                name="decided_search",
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(fields=("thread_id", "key"), name="one_pause_per_interrupt"),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["pending", "delivering", "delivered", "failed", "in_doubt", "ended", "withdrawn"],
                    )
                ),
                name="pause_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "delivering"), _negated=True),
                    ("retry_at__isnull", False),
                    _connector="OR",
                ),
                name="delivering_pause_has_a_retry_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(
                condition=models.Q(("void", False)),
                fields=("pause", "revision"),
                name="one_verdict_per_pause",
            ),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.CheckConstraint(
                condition=models.Q(("void", False), ("decided_at", None), _connector="OR"),
                name="decided_is_final",
            ),
        ),
        migrations.AddIndex(
            model_name="signature",
            index=models.Index(fields=["email", "at"], name="signature_by_person"),
        ),
        migrations.AddConstraint(
            model_name="signature",
            constraint=models.UniqueConstraint(fields=("verdict", "email"), name="one_signature_per_person"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("finished_at", None)), fields=["thread_id"], name="delivery_queue"
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at", None)), fields=("pause",), name="one_delivery_per_pause"
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at", None), ("started_at__isnull", False)),
                fields=("thread_id",),
                name="one_run_per_thread",
            ),
        ),
    ]
