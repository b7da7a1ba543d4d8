import uuid

import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("curator", "Curator")],
                        default="member",
                        max_length=10,
                    ),
                ),
                ("digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("ending", models.CharField(blank=True, max_length=4)),
                (
                    "issuer_role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("member", "Member"),
                            ("curator", "Curator"),
                            ("admin", "Admin"),
                            ("owner", "Owner"),
                        ],
                        default="admin",
                        max_length=10,
                    ),
                ),
                ("issued_at", models.DateTimeField(null=True)),
                ("last_used_at", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scim_connection",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ScimUser",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("key", models.TextField()),
                ("document", models.JSONField(default=dict)),
                ("terms", models.JSONField(default=dict)),
                ("modified_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="e-mail")),
                ("name", models.CharField(blank=True, max_length=100)),
                ("is_active", models.BooleanField(default=True)),
                (
                    "obstacle",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("no address", "The provider sent no e-mail address."),
                            (
                                "unproved",
                                "The address is not in an e-mail domain that this workspace has proved.",
                            ),
                            ("duplicate", "Another active user at the provider has this address."),
                            (
                                "owner",
                                "An owner keeps their old address. Another owner can make them an admin first.",
                            ),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scim_users",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ScimGroup",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("key", models.TextField()),
                ("document", models.JSONField(default=dict)),
                ("terms", models.JSONField(default=dict)),
                ("modified_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "group",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workspaces.group"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scim_groups",
                        to="workspaces.workspace",
                    ),
                ),
                ("members", models.ManyToManyField(related_name="groups", to="scim.scimuser")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="scimuser",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["terms"], name="scimuser_terms", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="scimuser",
            constraint=models.UniqueConstraint(fields=("workspace", "key"), name="one_scimuser_a_key"),
        ),
        migrations.AddConstraint(
            model_name="scimuser",
            constraint=models.UniqueConstraint(fields=("workspace", "user"), name="one_scimuser_an_account"),
        ),
        migrations.AddIndex(
            model_name="scimgroup",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["terms"], name="scimgroup_terms", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="scimgroup",
            constraint=models.UniqueConstraint(fields=("workspace", "key"), name="one_scimgroup_a_key"),
        ),
    ]
