import uuid

import django.utils.timezone
from django.db import migrations, models

import workspaces.tenancy.scope


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Gate",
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
                ("state", models.CharField(max_length=10)),
                ("epoch", models.IntegerField()),
                ("set_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("passes_done", models.IntegerField(default=0)),
                ("last_id", models.UUIDField(null=True)),
                ("rows_done", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id",), name="one_gate_a_workspace")
                ],
            },
        ),
    ]
