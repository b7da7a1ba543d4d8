import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models

import workspaces.tenancy.scope


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memories", "0002_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Gap",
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
                ("model", models.TextField()),
                ("embedding", pgvector.django.halfvec.HalfVectorField()),
                ("checked_at", models.DateTimeField(null=True)),
                ("times_asked", models.PositiveIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Progress",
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
                ("rolled_until", models.DateTimeField(null=True)),
                ("stripped_until", models.DateTimeField(null=True)),
                ("grouped_until", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace_id",), name="one_progress")],
            },
        ),
        migrations.CreateModel(
            name="Source",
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
                ("number", models.PositiveIntegerField()),
                (
                    "domains",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None),
                ),
                ("repo", models.TextField(blank=True)),
                ("client", models.TextField(blank=True)),
                ("author_id", models.UUIDField(null=True)),
                ("key_id", models.UUIDField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id", "number"), name="one_source_a_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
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
                (
                    "measure",
                    models.CharField(
                        choices=[
                            ("searches", "Searches"),
                            ("unasked", "Unasked"),
                            ("tokens", "Tokens"),
                            ("hits", "Hits"),
                            ("learned", "Learned"),
                            ("reactions", "Reactions"),
                            ("helped", "Helped"),
                            ("decisions", "Decisions"),
                        ],
                        max_length=12,
                    ),
                ),
                ("day", models.DateField()),
                ("cells", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id", "measure", "day"), name="one_tally_a_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="Answer",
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.memory"
                    ),
                ),
                (
                    "gap",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="insights.gap",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("gap", "memory"), name="answered_once")],
            },
        ),
        migrations.CreateModel(
            name="Question",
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
                ("asked_at", models.DateTimeField()),
                ("repo", models.TextField(blank=True)),
                ("home_id", models.UUIDField(null=True)),
                (
                    "domains",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None),
                ),
                (
                    "gap",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="insights.gap",
                    ),
                ),
                (
                    "search",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="question",
                        to="memories.search",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["gap", "asked_at"], name="question_by_gap"),
                    models.Index(fields=["workspace_id", "asked_at"], name="question_by_age"),
                ],
            },
        ),
    ]
