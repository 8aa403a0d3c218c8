import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0009_any_status"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="pause",
            name="pause_search",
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
    ]
