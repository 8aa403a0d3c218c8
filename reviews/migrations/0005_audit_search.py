import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.fields.json
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0004_outlets_and_the_sweep"),
    ]

    operations = [
        migrations.CreateModel(
            name="EventWords",
            fields=[
                ("seq", models.BigIntegerField(primary_key=True, serialize=False)),
                ("words", django.contrib.postgres.search.SearchVectorField()),
            ],
        ),
        migrations.AddField(
            model_name="content",
            name="json_digest",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.AddField(
            model_name="event",
            name="json_digest",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["action", "seq"], name="event_action"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["at", "seq"], name="event_at"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                django.db.models.fields.json.KeyTextTransform("verdict", "facts"),
                models.F("seq"),
                condition=models.Q(("kind", "decided")),
                name="event_verdict",
            ),
        ),
        migrations.AddIndex(
            model_name="eventwords",
            index=django.contrib.postgres.indexes.GinIndex(fields=["words"], name="event_words"),
        ),
    ]
