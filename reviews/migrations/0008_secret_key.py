from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0007_verdict_in_part"),
    ]

    operations = [
        migrations.CreateModel(
            name="SecretKey",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("value", models.TextField()),
            ],
        ),
    ]
