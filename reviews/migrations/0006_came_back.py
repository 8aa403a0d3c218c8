from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0005_audit_search"),
    ]

    operations = [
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
    ]
