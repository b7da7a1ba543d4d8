import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

import workspaces.scope


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0002_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Repository",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "workspace_id",
                    models.UUIDField(db_index=True, default=workspaces.scope.workspace_id, editable=False),
                ),
                ("name", models.TextField()),
                ("branch", models.TextField(blank=True)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("committed_at", models.DateTimeField(null=True)),
                ("listed_commit", models.CharField(blank=True, max_length=64)),
                ("listed_committed_at", models.DateTimeField(null=True)),
                (
                    "history",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), default=list, size=None
                    ),
                ),
                (
                    "awaited",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), default=list, size=None
                    ),
                ),
                ("synced_at", models.DateTimeField(null=True)),
                ("file_count", models.PositiveIntegerField(default=0)),
                ("webhook_nonce", models.CharField(blank=True, max_length=64)),
                ("webhook_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id", "name"), name="one_repository_a_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "workspace_id",
                    models.UUIDField(db_index=True, default=workspaces.scope.workspace_id, editable=False),
                ),
                ("path", models.TextField()),
                ("name", models.TextField()),
                ("blob", models.CharField(blank=True, max_length=64)),
                ("sketch", models.TextField(blank=True)),
                ("pushed_at", models.DateTimeField(null=True)),
                ("gone_at", models.DateTimeField(null=True)),
                ("gone_in", models.CharField(blank=True, max_length=64)),
                ("moved_to", models.TextField(blank=True)),
                ("is_guess", models.BooleanField(default=False)),
                (
                    "repository",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="memories.repository",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("repository", "name", "path"), name="one_entry_a_path")
                ],
            },
        ),
        migrations.CreateModel(
            name="Anchor",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "workspace_id",
                    models.UUIDField(db_index=True, default=workspaces.scope.workspace_id, editable=False),
                ),
                ("domain_id", models.UUIDField()),
                ("path", models.TextField()),
                (
                    "spellings",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("blob", models.CharField(blank=True, max_length=64)),
                ("sketch", models.TextField(blank=True)),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="anchors",
                        to="memories.memory",
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="anchors",
                        to="memories.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
                "constraints": [models.UniqueConstraint(fields=("memory", "path"), name="one_anchor_a_path")],
            },
        ),
    ]
