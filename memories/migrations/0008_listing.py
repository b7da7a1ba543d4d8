from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0007_soft_warnings"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="earlier_serves",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["author_id", "created_at"], name="decision_by_author"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=["workspace_id", "status", "-created_at", "id"],
                include=("domain_id", "short_id"),
                name="memory_by_status",
            ),
        ),
    ]
