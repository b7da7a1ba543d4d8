"""Plans, and paying for them."""

from celery.schedules import crontab

from config.settings.base import CELERY_BEAT_SCHEDULE, INSTALLED_APPS, REGIONAL_SWEEPS, env

INSTALLED_APPS += ["billing"]

STRIPE_SECRET_KEY = env.str("TEAMLORE_STRIPE_SECRET_KEY", "").strip()
STRIPE_WEBHOOK_SECRET = env.str("TEAMLORE_STRIPE_WEBHOOK_SECRET", "").strip()
STRIPE_API_URL = (env.str("TEAMLORE_STRIPE_API_URL", "") or "https://api.stripe.com").rstrip("/")
BILLING_GRACE_DAYS = env.int("TEAMLORE_BILLING_GRACE_DAYS", 14)

CELERY_BEAT_SCHEDULE["reconcile"] = {"task": "billing.tasks.reconcile", "schedule": crontab(minute="2-59/5")}
REGIONAL_SWEEPS["apply plans"] = {"task": "billing.tasks.apply_plans", "schedule": crontab(minute="*/5")}
