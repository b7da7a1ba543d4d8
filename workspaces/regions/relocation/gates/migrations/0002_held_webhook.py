import uuid

import django.utils.timezone
from django.db import migrations, models

import workspaces.tenancy.scope


class Migration(migrations.Migration):
    dependencies = [
        ("gates", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="HeldWebhook",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "workspace_id",
                    models.UUIDField(
                        db_index=True, default=workspaces.tenancy.scope.workspace_id, editable=False
                    ),
                ),
                ("repository_id", models.UUIDField()),
                ("event", models.TextField()),
                ("body", models.BinaryField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_delivered", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
