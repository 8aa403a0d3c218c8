from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0006_came_back"),
    ]

    operations = [
        migrations.AddField(
            model_name="verdict",
            name="in_part",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
