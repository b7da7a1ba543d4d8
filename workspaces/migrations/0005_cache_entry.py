from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workspaces", "0004_language"),
    ]

    operations = [
        migrations.CreateModel(
            name="CacheEntry",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("value", models.JSONField()),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        # A counter that is written with each request must not wait for the disk.
        migrations.RunSQL("ALTER TABLE workspaces_cacheentry SET UNLOGGED", migrations.RunSQL.noop),
    ]
