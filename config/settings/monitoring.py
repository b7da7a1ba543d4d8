"""Logs and metrics; docs/monitoring.md explains them."""

from config.monitoring import choices, discretion, lines
from config.settings.base import INSTALLED_APPS, MIDDLEWARE, env

METRICS_TOKEN = env.str("TEAMLORE_METRICS_TOKEN", "").strip()

INSTALLED_APPS.append("config.monitoring")
MIDDLEWARE.insert(0, "config.monitoring.requests.observe")
# The scheduler loads no apps.
CELERY_IMPORTS = ["config.monitoring.background"]

LOGGING_CONFIG = "config.monitoring.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": lines.FORMATTERS[choices.log_format()]}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "chosen",
            "filters": [lines.says_something_new],
            "level": choices.log_level(),
        }
    },
    # Whatever the level, libraries report only problems: their chatter quotes requests and queries.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{package: {"level": choices.log_level()} for package in discretion.OURS},
        "django": {"level": "ERROR"},
        "gunicorn.error": {"level": "ERROR", "propagate": True},
        # Tasks that fail are reported by config.monitoring.background.
        "celery.app.trace": {"level": "CRITICAL"},
    },
}
