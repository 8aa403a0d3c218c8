from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0008_secret_key"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="pause",
            name="pause_by_age",
        ),
        migrations.AddIndex(
            model_name="pause",
            index=models.Index(
                condition=models.Q(("revision__gt", 0)), fields=["paused_at", "id"], name="pause_by_age"
            ),
        ),
    ]
