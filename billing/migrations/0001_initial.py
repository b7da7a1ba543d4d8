import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "granted_seats",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty is the plan's own.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="seats",
                    ),
                ),
                (
                    "granted_until",
                    models.DateField(
                        blank=True, help_text="In UTC. Empty is no end.", null=True, verbose_name="last day"
                    ),
                ),
                (
                    "customer_id",
                    models.CharField(
                        blank=True, db_index=True, max_length=255, verbose_name="Stripe customer"
                    ),
                ),
                ("subscription_id", models.CharField(blank=True, max_length=255)),
                ("item_id", models.CharField(blank=True, max_length=255)),
                (
                    "status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("trialing", "Trial"),
                            ("active", "Active"),
                            ("past_due", "Payment failed"),
                            ("unpaid", "Unpaid"),
                            ("incomplete", "Awaiting payment"),
                            ("paused", "Paused"),
                            ("canceled", "Ended"),
                            ("incomplete_expired", "Never paid"),
                        ],
                        max_length=30,
                        verbose_name="subscription",
                    ),
                ),
                ("seats", models.PositiveIntegerField(default=0, verbose_name="seats bought")),
                ("period_end", models.DateTimeField(null=True)),
                ("ends_at", models.DateTimeField(null=True)),
                ("unpaid_since", models.DateTimeField(null=True)),
                ("has_pending_change", models.BooleanField(default=False)),
                ("has_subscribed", models.BooleanField(default=False)),
                ("checked_at", models.DateTimeField(null=True, verbose_name="last compared with Stripe")),
                ("failure", models.TextField(blank=True, verbose_name="what went wrong then")),
                ("applied", models.CharField(blank=True, max_length=40, verbose_name="plan in force")),
                ("memories", models.PositiveIntegerField(default=0)),
                ("told", models.JSONField(default=dict)),
                (
                    "workspace",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "verbose_name": "workspace's plan",
                "verbose_name_plural": "workspaces' plans",
            },
        ),
        migrations.CreateModel(
            name="Invoice",
            fields=[
                ("id", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("number", models.TextField(blank=True)),
                ("status", models.CharField(max_length=30)),
                ("total", models.BigIntegerField()),
                ("currency", models.CharField(max_length=3)),
                ("issued_at", models.DateTimeField()),
                ("url", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invoices",
                        to="billing.account",
                    ),
                ),
            ],
            options={
                "ordering": ["-issued_at", "-number"],
            },
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=40, unique=True)),
                (
                    "seat_limit",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The most seats. Empty is no limit.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "memory_limit",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty is no limit.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "is_default",
                    models.BooleanField(
                        default=False,
                        help_text="For every workspace that has no other plan, or has lapsed.",
                        verbose_name="default",
                    ),
                ),
                (
                    "price_id",
                    models.CharField(
                        blank=True,
                        help_text="A recurring price for one seat: price_…",
                        max_length=255,
                        verbose_name="Stripe price",
                    ),
                ),
                (
                    "is_offered",
                    models.BooleanField(
                        default=True,
                        help_text="Untick it to stop selling the plan. Its subscribers keep it.",
                        verbose_name="offered",
                    ),
                ),
                (
                    "trial_days",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="For a workspace's first subscription only.",
                        validators=[django.core.validators.MaxValueValidator(730)],
                    ),
                ),
                ("amount", models.PositiveBigIntegerField(default=0, editable=False)),
                ("currency", models.CharField(blank=True, editable=False, max_length=3)),
                ("period", models.CharField(blank=True, editable=False, max_length=20)),
            ],
            options={
                "ordering": ["amount", "name"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_default", True)),
                        fields=("is_default",),
                        name="one_default_plan",
                        violation_error_message="Another plan is the default. Untick it there first.",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("price_id", ""), _negated=True),
                        fields=("price_id",),
                        name="one_plan_a_price",
                        violation_error_message="Another plan has this price.",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="account",
            name="granted_plan",
            field=models.ForeignKey(
                blank=True,
                help_text="It outranks any other.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="billing.plan",
                verbose_name="plan set by hand",
            ),
        ),
        migrations.AddField(
            model_name="account",
            name="plan",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="subscribers",
                to="billing.plan",
            ),
        ),
    ]
