import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import workspaces.tenancy.scope


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memories", "0010_names_and_branches"),
    ]

    operations = [
        migrations.CreateModel(
            name="Comment",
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
                ("text", models.TextField()),
                ("mentions", models.JSONField(default=list)),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="memories.memory",
                    ),
                ),
                (
                    "proposal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="reasons",
                        to="memories.revision",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Notification",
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
                ("recipient_id", models.UUIDField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("mention", "mentioned you"),
                            ("assignment", "asked you to review it"),
                            ("flag", "flagged it"),
                            ("comment", "commented"),
                            ("approved", "approved your proposal"),
                            ("declined", "declined your proposal"),
                            ("lapsed", "took it out of use, so your proposal has lapsed"),
                        ],
                        max_length=12,
                    ),
                ),
                ("read_at", models.DateTimeField(null=True)),
                ("is_handled", models.BooleanField(default=False)),
                ("mailed_at", models.DateTimeField(null=True)),
                (
                    "comment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inbox.comment",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifications",
                        to="memories.memory",
                    ),
                ),
                (
                    "reaction",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.reaction",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
                "indexes": [
                    models.Index(fields=["recipient_id", "created_at"], name="notification_by_recipient"),
                    models.Index(
                        condition=models.Q(("is_handled", False)),
                        fields=["workspace_id"],
                        name="notification_to_mail",
                    ),
                ],
            },
        ),
    ]
