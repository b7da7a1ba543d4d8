import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import workspaces.tenancy.scope


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memories", "0002_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                ("author_id", models.UUIDField(null=True)),
                ("author_name", models.TextField()),
                ("key_id", models.UUIDField(null=True)),
                ("key_name", models.TextField(blank=True)),
                ("client", models.TextField(blank=True)),
                ("run_id", models.UUIDField(null=True)),
                ("agent_model", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                ("domain_id", models.UUIDField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("preview", "Awaits your go-ahead"),
                            ("importing", "Importing"),
                            ("done", "Done"),
                            ("failed", "Stopped"),
                            ("undoing", "Undoing"),
                            ("undone", "Undone"),
                        ],
                        default="reading",
                        max_length=10,
                    ),
                ),
                ("name", models.TextField()),
                ("repo", models.TextField(blank=True)),
                ("folder", models.CharField(blank=True, max_length=64)),
                ("is_domain_chosen", models.BooleanField(default=False)),
                ("is_mixed", models.BooleanField(default=False)),
                ("wants_preview", models.BooleanField(default=False)),
                ("counts", models.JSONField(default=dict)),
                ("steps", models.PositiveIntegerField(default=0)),
                ("steps_done", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("moved_at", models.DateTimeField(auto_now=True)),
                ("undoer", models.JSONField(null=True)),
                ("not_undone", models.PositiveIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="File",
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
                ("path", models.TextField()),
                ("is_tracked", models.BooleanField(default=False)),
                ("data", models.BinaryField(null=True)),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("read", "Read"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                            ("gone", "Gone"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("format", models.TextField(blank=True)),
                ("found", models.PositiveIntegerField(default=0)),
                ("reason", models.TextField(blank=True)),
                ("problems", models.JSONField(default=list)),
                ("problem_count", models.PositiveIntegerField(default=0)),
                ("notices", models.JSONField(default=list)),
                ("is_whole", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="transfer.import",
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
            },
        ),
        migrations.CreateModel(
            name="Origin",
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
                ("domain_id", models.UUIDField()),
                ("shelf", models.TextField()),
                ("path", models.TextField()),
                ("folder", models.CharField(blank=True, max_length=64)),
                ("is_tracked", models.BooleanField(default=False)),
                ("key", models.CharField(db_index=True, max_length=32)),
                ("digest", models.CharField(db_index=True, max_length=32)),
                ("gist", models.CharField(db_index=True, max_length=32)),
                ("marks", models.JSONField()),
                ("is_gone", models.BooleanField(default=False)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "memory",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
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
                    "task",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Read"),
                            (1, "Domain"),
                            (2, "Restore"),
                            (3, "Note"),
                            (4, "Link"),
                            (5, "End"),
                            (6, "Remove"),
                            (7, "Ticket"),
                        ]
                    ),
                ),
                ("place", models.PositiveIntegerField(default=0)),
                ("where", models.TextField(blank=True)),
                ("key", models.CharField(blank=True, db_index=True, max_length=32)),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("fingerprint", models.CharField(blank=True, db_index=True, max_length=64)),
                ("payload", models.JSONField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("added", "New"),
                            ("held", "Held for approval"),
                            ("changed", "Changed"),
                            ("proposed", "Change proposed"),
                            ("revived", "Brought back"),
                            ("superseded", "Superseded"),
                            ("retired", "Retired"),
                            ("flagged", "Flagged as outdated"),
                            ("left", "Left alone"),
                            ("unchanged", "Unchanged"),
                            ("refused", "Refused"),
                            ("tickets", "Tickets"),
                        ],
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("is_done", models.BooleanField(default=False)),
                ("undo", models.JSONField(default=dict)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="transfer.file"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="transfer.import",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="transfer.origin",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="origin",
            index=models.Index(fields=["workspace_id", "shelf", "path"], name="origin_by_file"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["job", "is_done", "task", "place"], name="item_by_turn"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["job", "outcome", "place"], name="item_by_outcome"),
        ),
    ]
