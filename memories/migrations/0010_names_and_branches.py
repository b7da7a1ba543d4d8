import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import workspaces.tenancy.scope


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0009_judge_again"),
    ]

    operations = [
        migrations.AddField(
            model_name="concern",
            name="is_escalated",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="event",
            name="action",
            field=models.CharField(
                choices=[
                    ("learned", "learned"),
                    ("revised", "revised"),
                    ("corrected", "corrected"),
                    ("mended", "followed a moved file in"),
                    ("proposed", "proposed a change to"),
                    ("approved", "approved"),
                    ("declined", "declined"),
                    ("helped", "was helped by"),
                    ("flagged", "flagged"),
                    ("kept", "kept"),
                    ("verified", "verified"),
                    ("pinned", "pinned"),
                    ("unpinned", "unpinned"),
                    ("superseded", "superseded"),
                    ("merged", "merged"),
                    ("moved", "moved"),
                    ("retired", "retired"),
                    ("revived", "brought back"),
                    ("erased", "erased"),
                    ("redacted", "redacted secrets in"),
                    ("snoozed", "snoozed"),
                    ("assigned", "assigned"),
                    ("withdrawn", "withdrew writing from"),
                    ("undone", "undid a decision on"),
                ],
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="Assessment",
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
                ("author_id", models.UUIDField(null=True)),
                ("author_name", models.TextField()),
                ("key_id", models.UUIDField(null=True)),
                ("key_name", models.TextField(blank=True)),
                ("client", models.TextField(blank=True)),
                ("run_id", models.UUIDField(null=True)),
                ("agent_model", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("holds", "It still holds"),
                            ("correct", "It needs this correction"),
                            ("obsolete", "It no longer applies"),
                            ("replaced", "The other one replaces it"),
                            ("replaces", "It replaces the other one"),
                            ("unsure", "The code does not settle it"),
                        ],
                        max_length=8,
                    ),
                ),
                ("explanation", models.TextField()),
                (
                    "evidence",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("commit", models.CharField(max_length=64)),
                ("changes", models.JSONField(default=dict)),
                ("seen", models.CharField(max_length=64)),
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assessment",
                        to="memories.memory",
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BranchWork",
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
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("merged", "Merged"),
                            ("deleted", "Deleted"),
                            ("closed", "Closed"),
                        ],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("evidence_from", models.PositiveIntegerField(default=0)),
                ("is_subject", models.BooleanField(default=False)),
                ("expected", models.JSONField(default=dict)),
                ("trace", models.JSONField(default=dict)),
                ("active_at", models.DateTimeField()),
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="branch_work",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="NameAnchor",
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
                ("kind", models.CharField(max_length=8)),
                ("name", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("absent", "Absent"),
                            ("present", "Present"),
                            ("gone", "Gone"),
                        ],
                        default="new",
                        max_length=8,
                    ),
                ),
                ("since", models.CharField(blank=True, max_length=64)),
                ("witness", models.TextField(blank=True)),
                (
                    "files",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("gone_in", models.CharField(blank=True, max_length=64)),
                ("new_name", models.TextField(blank=True)),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="name_anchors",
                        to="memories.memory",
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="name_anchors",
                        to="memories.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("memory", "kind", "name"), name="one_anchor_a_name")
                ],
            },
        ),
        # The worker reads them again, for their names and branches.
        migrations.RunSQL(
            "UPDATE memories_memory SET is_anchored = false WHERE repo <> '' AND status IN ('active', 'pending')",
            migrations.RunSQL.noop,
        ),
    ]
