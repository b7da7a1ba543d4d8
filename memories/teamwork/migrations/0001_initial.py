import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import memories.teamwork.models
import workspaces.tenancy.scope


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memories", "0002_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Caller",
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
                ("owner_id", models.UUIDField()),
                ("client", models.TextField(blank=True)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("workspace_id", "owner_id", "client"), name="one_caller_a_client"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Holdout",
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
                ("percent", models.PositiveSmallIntegerField()),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stopped_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id", "number"), name="one_holdout_a_number"),
                    models.UniqueConstraint(
                        condition=models.Q(("stopped_at", None)),
                        fields=("workspace_id",),
                        name="one_holdout_at_a_time",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Numbering",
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
                ("last", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace_id",), name="one_numbering")],
            },
        ),
        migrations.CreateModel(
            name="Presence",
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
                ("worker", models.CharField(max_length=64)),
                ("agent", models.TextField(blank=True)),
                ("task", models.TextField(blank=True)),
                ("repo", models.TextField(blank=True)),
                ("branch", models.TextField(blank=True)),
                ("touched", models.JSONField(default=dict)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id", "worker"), name="one_presence_a_worker")
                ],
            },
        ),
        migrations.CreateModel(
            name="Pricing",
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
                ("currency", models.CharField(default="USD", max_length=3)),
                ("per_memory", models.FloatField(default=0)),
                ("by_model", models.JSONField(default=dict)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id",), name="one_pricing_a_workspace")
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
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
                ("owner_id", models.UUIDField()),
                ("owner_name", models.TextField()),
                ("session", models.CharField(max_length=64)),
                ("domain_id", models.UUIDField(null=True)),
                ("client", models.TextField()),
                ("model", models.TextField(blank=True)),
                ("repo", models.TextField(blank=True)),
                ("branch", models.TextField(blank=True)),
                ("commit", models.TextField(blank=True)),
                ("prompts", models.PositiveIntegerField(default=0)),
                ("edits", models.PositiveIntegerField(default=0)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("calls_announced", models.PositiveIntegerField(default=0)),
                ("calls_tied", models.PositiveIntegerField(default=0)),
                ("turns", models.PositiveBigIntegerField(null=True)),
                ("input_tokens", models.PositiveBigIntegerField(null=True)),
                ("cached_tokens", models.PositiveBigIntegerField(null=True)),
                ("output_tokens", models.PositiveBigIntegerField(null=True)),
                ("worked_seconds", models.FloatField(default=0)),
                ("is_in_a_turn", models.BooleanField(default=False)),
                ("outcomes", models.FloatField(default=0)),
                ("fixes", models.FloatField(default=0)),
                (
                    "outcome_source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("run", "Reported for the run"),
                            ("report", "Reported for its branch"),
                            ("merge", "Its pull request"),
                            ("checks", "Its branch's checks"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "arm",
                    models.CharField(
                        blank=True,
                        choices=[("memory", "With memory"), ("held_out", "Held out")],
                        max_length=8,
                    ),
                ),
                (
                    "left_out",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("client", "Its client is not known to let calls be tied to their run"),
                            ("untied", "Its person's latest calls from this client could not be tied"),
                            ("midway", "It was first seen midway, and may have had memory already"),
                        ],
                        max_length=8,
                    ),
                ),
                ("task", models.BigIntegerField(default=memories.teamwork.models.new_task)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("asked_to_learn_at", models.DateTimeField(null=True)),
                ("recent_events", models.JSONField(default=dict)),
                (
                    "holdout",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="teamwork.holdout",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Context",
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
                ("agent", models.TextField(blank=True)),
                ("since", models.DateTimeField()),
                (
                    "told",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "warned",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), default=list, size=None
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contexts",
                        to="teamwork.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Announcement",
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
                ("agent", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("announced_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tied_at", models.DateTimeField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="announcements",
                        to="teamwork.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Signal",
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
                ("repo", models.TextField()),
                ("branch", models.TextField()),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("run", "Reported for the run"),
                            ("report", "Reported for its branch"),
                            ("merge", "Its pull request"),
                            ("checks", "Its branch's checks"),
                        ],
                        max_length=8,
                    ),
                ),
                ("name", models.TextField(blank=True)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("passed", models.BooleanField(null=True)),
                ("begun_at", models.DateTimeField()),
                ("happened_at", models.DateTimeField()),
            ],
            options={
                "indexes": [models.Index(fields=["workspace_id", "repo", "branch"], name="signal_by_branch")],
            },
        ),
        migrations.CreateModel(
            name="Stint",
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
                ("repo", models.TextField()),
                ("branch", models.TextField()),
                ("since", models.DateTimeField()),
                (
                    "source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("run", "Reported for the run"),
                            ("report", "Reported for its branch"),
                            ("merge", "Its pull request"),
                            ("checks", "Its branch's checks"),
                        ],
                        max_length=8,
                    ),
                ),
                ("passed", models.BooleanField(default=False)),
                ("part", models.FloatField(default=0)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stints", to="teamwork.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ticket",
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
                ("number", models.PositiveIntegerField()),
                ("title", models.TextField()),
                ("body", models.TextField(blank=True)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("task", "Task"),
                            ("bug", "Bug"),
                            ("feature", "Feature"),
                            ("question", "Question"),
                        ],
                        default="task",
                        max_length=12,
                    ),
                ),
                (
                    "priority",
                    models.CharField(
                        choices=[
                            ("critical", "Critical"),
                            ("high", "High"),
                            ("medium", "Medium"),
                            ("low", "Low"),
                        ],
                        default="medium",
                        max_length=12,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("in_progress", "In progress"),
                            ("review", "Review"),
                            ("done", "Done"),
                        ],
                        default="open",
                        max_length=12,
                    ),
                ),
                ("repo", models.TextField(blank=True)),
                ("assignee_id", models.UUIDField(null=True)),
                ("assignee_name", models.TextField(blank=True)),
                ("worker", models.CharField(blank=True, max_length=64)),
                ("agent", models.TextField(blank=True)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["workspace_id", "state"], name="ticket_by_state")],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id", "number"), name="one_ticket_a_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Link",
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
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ticket_links",
                        to="memories.memory",
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="teamwork.ticket",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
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
                ("change", models.TextField(blank=True)),
                ("comment", models.TextField(blank=True)),
                (
                    "ticket",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="teamwork.ticket",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace_id", "started_at"], name="run_by_start"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("workspace_id", "owner_id", "session"), name="one_run_a_session"
            ),
        ),
        migrations.AddConstraint(
            model_name="context",
            constraint=models.UniqueConstraint(fields=("run", "agent"), name="one_context_an_agent"),
        ),
        migrations.AddIndex(
            model_name="announcement",
            index=models.Index(
                condition=models.Q(("tied_at", None)), fields=["digest"], name="awaited_calls"
            ),
        ),
        migrations.AddIndex(
            model_name="stint",
            index=models.Index(fields=["workspace_id", "repo", "branch"], name="stint_by_branch"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(fields=("ticket", "memory"), name="one_link_a_memory"),
        ),
    ]
