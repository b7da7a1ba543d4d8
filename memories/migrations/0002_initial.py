import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models

import memories.models
import workspaces.tenancy.scope


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memories", "0001_vector_extension"),
    ]

    operations = [
        migrations.CreateModel(
            name="Decision",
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
                ("kind", models.CharField(max_length=12)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("member", "Member"),
                            ("curator", "Curator"),
                            ("admin", "Admin"),
                            ("owner", "Owner"),
                        ],
                        max_length=10,
                    ),
                ),
                ("description", models.TextField()),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
                ("undone_at", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Census",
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
                ("documents", models.IntegerField()),
                ("total_length", models.BigIntegerField()),
                ("terms", models.BinaryField()),
                ("frequencies", models.BinaryField()),
                ("model", models.TextField()),
                ("encoded", models.IntegerField()),
                ("sample", models.BinaryField()),
                ("removals", models.IntegerField(default=0)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("domain_id",), name="one_census_a_domain")],
            },
        ),
        migrations.CreateModel(
            name="Memory",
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
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("why", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("fix", "Fix"),
                            ("decision", "Decision"),
                            ("convention", "Convention"),
                            ("gotcha", "Gotcha"),
                            ("fact", "Fact"),
                        ],
                        default="fact",
                        max_length=12,
                    ),
                ),
                ("repo", models.TextField(blank=True)),
                (
                    "paths",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("topic", models.TextField(blank=True)),
                ("expires_on", models.DateField(blank=True, null=True)),
                ("short_id", models.CharField(default=memories.models.new_short_id, max_length=12)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("pending", "Pending"),
                            ("superseded", "Superseded"),
                            ("retired", "Retired"),
                        ],
                        default="active",
                        max_length=12,
                    ),
                ),
                ("fingerprint", models.CharField(max_length=64)),
                ("version", models.PositiveIntegerField(default=1)),
                ("written_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reviser_name", models.TextField(blank=True)),
                ("branch", models.TextField(blank=True)),
                ("commit", models.TextField(blank=True)),
                ("evidence_url", models.TextField(blank=True)),
                ("source", models.TextField(blank=True)),
                ("trust", models.FloatField(default=0.5)),
                ("people_helped", models.PositiveIntegerField(default=0)),
                ("evidence_from", models.PositiveIntegerField(default=1)),
                ("confirmed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("recheck_share", models.FloatField(default=1)),
                ("verified_at", models.DateTimeField(null=True)),
                ("verifier_id", models.UUIDField(null=True)),
                ("verifier_name", models.TextField(blank=True)),
                ("pinned", models.BooleanField(default=False)),
                ("assignee_id", models.UUIDField(null=True)),
                ("snoozed_until", models.DateTimeField(null=True)),
                ("encoded_with", models.TextField(blank=True)),
                ("is_judged", models.BooleanField(default=False)),
                ("is_anchored", models.BooleanField(default=False)),
                (
                    "successor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="predecessors",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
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
                    "action",
                    models.CharField(
                        choices=[
                            ("learned", "learned"),
                            ("revised", "revised"),
                            ("corrected", "corrected"),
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
                            ("snoozed", "snoozed"),
                            ("assigned", "assigned"),
                            ("withdrawn", "withdrew writing from"),
                            ("undone", "undid a decision on"),
                        ],
                        max_length=12,
                    ),
                ),
                ("short_id", models.CharField(max_length=12)),
                (
                    "memory",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="events",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Repository",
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
                    models.UUIDField(
                        db_index=True, default=workspaces.tenancy.scope.workspace_id, editable=False
                    ),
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
                    models.UUIDField(
                        db_index=True, default=workspaces.tenancy.scope.workspace_id, editable=False
                    ),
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
            },
        ),
        migrations.CreateModel(
            name="Revision",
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
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("why", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("fix", "Fix"),
                            ("decision", "Decision"),
                            ("convention", "Convention"),
                            ("gotcha", "Gotcha"),
                            ("fact", "Fact"),
                        ],
                        default="fact",
                        max_length=12,
                    ),
                ),
                ("repo", models.TextField(blank=True)),
                (
                    "paths",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("topic", models.TextField(blank=True)),
                ("expires_on", models.DateField(blank=True, null=True)),
                ("number", models.PositiveIntegerField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("declined", "Declined"),
                            ("current", "Current"),
                            ("earlier", "Earlier"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reaction",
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
                    "verdict",
                    models.CharField(
                        choices=[
                            ("helped", "Helped"),
                            ("irrelevant", "Irrelevant"),
                            ("outdated", "Outdated"),
                            ("wrong", "Wrong"),
                        ],
                        max_length=12,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("query", models.TextField(blank=True)),
                ("is_withdrawn", models.BooleanField(default=False)),
                (
                    "carried_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="carried_away",
                        to="memories.memory",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reactions",
                        to="memories.memory",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reactions",
                        to="memories.revision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Concern",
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
                    "reason",
                    models.CharField(
                        choices=[
                            ("flagged", "Flagged"),
                            ("conflict", "Conflict"),
                            ("path_moved", "Path moved"),
                            ("path_deleted", "Path deleted"),
                            ("path_changed", "File rewritten"),
                            ("overdue", "Overdue"),
                            ("repeat", "Repeat"),
                            ("proposal", "Proposed change"),
                            ("pending", "Awaits approval"),
                            ("replacement", "Proposed replacement"),
                        ],
                        max_length=12,
                    ),
                ),
                ("evidence", models.CharField(max_length=64)),
                ("detail", models.TextField(blank=True)),
                ("data", models.JSONField(default=dict)),
                ("is_mirror", models.BooleanField(default=False)),
                ("raised_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                ("is_dismissed", models.BooleanField(default=False)),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="concerns",
                        to="memories.memory",
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="named_by",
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
                (
                    "proposal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.revision",
                    ),
                ),
            ],
            options={
                "ordering": ["raised_at"],
            },
        ),
        migrations.CreateModel(
            name="Search",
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
                (
                    "occasion",
                    models.CharField(
                        choices=[
                            ("search", "Search"),
                            ("recall", "Recall"),
                            ("prompt", "Prompt"),
                            ("failure", "Failed command"),
                            ("brief", "Brief"),
                        ],
                        default="search",
                        max_length=8,
                    ),
                ),
                ("query", models.TextField(blank=True)),
                ("repo", models.TextField(blank=True)),
                ("found", models.PositiveSmallIntegerField()),
                ("is_answered", models.BooleanField(default=False)),
                ("tokens", models.PositiveIntegerField(default=0)),
                ("milliseconds", models.PositiveIntegerField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["workspace_id", "created_at"], name="search_by_age"),
                    models.Index(
                        condition=models.Q(("run_id", None), _negated=True),
                        fields=["run_id"],
                        name="search_by_run",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="reaction",
            name="search",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="reactions",
                to="memories.search",
            ),
        ),
        migrations.CreateModel(
            name="Hit",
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
                ("version", models.PositiveIntegerField()),
                ("place", models.PositiveSmallIntegerField()),
                ("was_weak", models.BooleanField()),
                ("had_warning", models.BooleanField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="memories.memory",
                    ),
                ),
                (
                    "search",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="hits", to="memories.search"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Terms",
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
                    "hashes",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                ("counts", models.BinaryField()),
                ("length", models.IntegerField()),
                ("shunned", models.BinaryField(default=b"")),
                (
                    "taught_by",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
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
                ("model", models.TextField()),
                ("chunk", models.PositiveSmallIntegerField(null=True)),
                ("embedding", pgvector.django.halfvec.HalfVectorField()),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="memories.memory",
                    ),
                ),
                (
                    "reaction",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.reaction",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["workspace_id", "created_at"], name="memory_by_age"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["workspace_id", "repo", "written_at"], name="memory_by_repo"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("pinned", True)), fields=["workspace_id"], name="pinned_memories"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["workspace_id", "encoded_with", "written_at"], name="memory_by_model"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("is_judged", False)),
                fields=["workspace_id", "written_at"],
                name="memory_not_judged",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("is_anchored", False)),
                fields=["workspace_id", "written_at"],
                name="memory_not_anchored",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("workspace_id", "short_id"), name="one_memory_an_id"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("active", "pending"))),
                fields=("domain_id", "fingerprint"),
                name="one_live_memory_a_text",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("status__in", ("active", "pending")), models.Q(("topic", ""), _negated=True)
                ),
                fields=("topic", "domain_id"),
                name="one_live_memory_a_topic",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["workspace_id", "created_at"], name="event_by_age"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("run_id", None), _negated=True), fields=["run_id"], name="event_by_run"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(
                fields=("repository", "name", "path"), name="one_entry_a_path"
            ),
        ),
        migrations.AddConstraint(
            model_name="anchor",
            constraint=models.UniqueConstraint(fields=("memory", "path"), name="one_anchor_a_path"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("memory", "number"), name="one_revision_a_number"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "current")), fields=("memory",), name="one_current_revision"
            ),
        ),
        migrations.AddIndex(
            model_name="concern",
            index=models.Index(fields=["workspace_id", "closed_at"], name="concern_by_closing"),
        ),
        migrations.AddConstraint(
            model_name="concern",
            constraint=models.UniqueConstraint(fields=("memory", "reason", "evidence"), name="raised_once"),
        ),
        migrations.AddIndex(
            model_name="reaction",
            index=models.Index(fields=["workspace_id", "created_at"], name="reaction_by_age"),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(fields=["memory", "created_at"], name="hit_by_memory"),
        ),
        migrations.AddIndex(
            model_name="terms",
            index=django.contrib.postgres.indexes.GinIndex(fields=["hashes"], name="postings"),
        ),
        migrations.AddIndex(
            model_name="terms",
            index=models.Index(fields=["domain_id"], name="terms_by_domain"),
        ),
        migrations.AddIndex(
            model_name="vector",
            index=models.Index(fields=["domain_id", "id"], name="vector_sample"),
        ),
        migrations.AddConstraint(
            model_name="vector",
            constraint=models.UniqueConstraint(
                fields=("memory", "model", "chunk"), name="one_vector_a_chunk"
            ),
        ),
        migrations.AddConstraint(
            model_name="vector",
            constraint=models.UniqueConstraint(
                condition=models.Q(("reaction", None), _negated=True),
                fields=("reaction", "model"),
                name="one_vector_a_query",
            ),
        ),
    ]
