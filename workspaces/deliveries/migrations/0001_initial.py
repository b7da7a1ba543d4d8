import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0003_admin_keys_and_mail"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=60)),
                (
                    "kind",
                    models.CharField(
                        choices=[("chat", "Chat"), ("webhook", "Signed webhook")], max_length=10
                    ),
                ),
                ("service", models.TextField()),
                ("sealed_url", models.TextField()),
                ("sealed_secret", models.TextField(blank=True)),
                (
                    "events",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("review.waiting", "Something to review"),
                                ("digest.weekly", "The weekly digest"),
                                ("seat.refused", "A seat refused"),
                                ("channel.test", "Test"),
                            ],
                            max_length=20,
                        ),
                        default=list,
                        size=None,
                    ),
                ),
                ("told_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("digest_sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="channels",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("review.waiting", "Something to review"),
                            ("digest.weekly", "The weekly digest"),
                            ("seat.refused", "A seat refused"),
                            ("channel.test", "Test"),
                        ],
                        max_length=20,
                    ),
                ),
                ("summary", models.TextField()),
                ("data", models.JSONField()),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "next_attempt_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True),
                ),
                ("delivered_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="deliveries.channel",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
    ]
