import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import workspaces.crypto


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
                    "protocol",
                    models.CharField(choices=[("oidc", "OpenID Connect"), ("saml", "SAML")], max_length=4),
                ),
                ("config", models.JSONField()),
                ("encrypted_secret", models.TextField(blank=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("opens_owners", models.BooleanField(default=False)),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("curator", "Curator")],
                        default="member",
                        max_length=10,
                    ),
                ),
                (
                    "required_of",
                    models.CharField(
                        choices=[
                            ("nobody", "Nobody: passwords work too"),
                            ("colleagues", "Addresses in our e-mail domains"),
                            ("everyone", "Everyone, which shuts out other addresses"),
                        ],
                        default="nobody",
                        max_length=10,
                    ),
                ),
                ("tested_at", models.DateTimeField(null=True)),
                ("test_failure", models.TextField(blank=True)),
                ("test_claims", models.JSONField(default=dict)),
                (
                    "workspace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="connection",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "membership",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hold",
                        to="workspaces.membership",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("public_provider", models.CharField(blank=True, max_length=20)),
                ("browser", models.CharField(max_length=64)),
                ("nonce", models.CharField(default=workspaces.crypto.new_token, max_length=64)),
                ("verifier", models.CharField(default=workspaces.crypto.new_token, max_length=64)),
                ("next_url", models.TextField(blank=True)),
                ("is_test", models.BooleanField(default=False)),
                ("saml_response", models.TextField(blank=True)),
                ("ticket", models.CharField(blank=True, max_length=64)),
                (
                    "connection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="signon.connection",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["created_at"], name="attempts_by_age")],
            },
        ),
        migrations.CreateModel(
            name="EmailDomain",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(db_index=True, max_length=253)),
                ("token", models.CharField(default=workspaces.crypto.new_token, max_length=64)),
                ("proved_at", models.DateTimeField(null=True)),
                ("is_vouched", models.BooleanField(default=False)),
                (
                    "auto_join_role",
                    models.CharField(
                        blank=True,
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("curator", "Curator")],
                        max_length=10,
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="email_domains",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "verbose_name": "e-mail domain",
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "name"), name="one_claim_a_name"),
                    models.UniqueConstraint(
                        condition=models.Q(("proved_at__isnull", False)),
                        fields=("name",),
                        name="one_proof_a_name",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("provider", models.CharField(max_length=20)),
                ("subject", models.CharField(max_length=255)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("provider", "subject"), name="one_person_an_identity")
                ],
            },
        ),
    ]
