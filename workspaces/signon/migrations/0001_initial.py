import django.db.models.deletion
import django.utils.timezone
import uuid
import workspaces.tokens
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="EmailDomain",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(db_index=True, max_length=253)),
                ("token", models.CharField(default=workspaces.tokens.new_token, max_length=64)),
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
    ]
