import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Move",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("source", models.CharField(max_length=40)),
                ("target", models.CharField(max_length=40)),
                ("starter_name", models.TextField()),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting for a worker"),
                            ("preparing", "Preparing the new region"),
                            ("closing", "Letting the last writes finish"),
                            ("copying", "Copying"),
                            ("checking", "Comparing counts and checksums"),
                            ("indexing", "Building the search indexes"),
                            ("opening", "Opening the new region for writes"),
                            ("erasing", "Erasing it from the old region"),
                            ("done", "Moved"),
                            ("reopening", "Opening the old region for writes again"),
                            ("undoing", "Erasing the unfinished copy"),
                            ("undone", "Not moved"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("rows", models.BigIntegerField(default=0)),
                ("rows_done", models.BigIntegerField(default=0)),
                ("advanced_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                ("opened_at", models.DateTimeField(null=True)),
                ("obstacle", models.TextField(blank=True)),
                ("cause", models.TextField(blank=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "number"), name="moves_are_numbered"),
                    models.UniqueConstraint(
                        condition=models.Q(("stage__in", ["done", "undone"]), _negated=True),
                        fields=("workspace",),
                        name="one_move_at_a_time",
                    ),
                ],
            },
        ),
    ]
