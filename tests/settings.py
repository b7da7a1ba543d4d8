import os

# Placeholders, so that the developer's own data folder and servers are never touched.
os.environ.update(
    DATABASE_URL="postgresql:///replaced-in-conftest",
    CELERY_BROKER_URL="memory://",
    TEAMLORE_SECRET_KEY="only for tests",
    TEAMLORE_SETTINGS_FILE=os.devnull,
    TEAMLORE_URL="http://testserver",
    TEAMLORE_REGIONS="",
    TEAMLORE_EMAIL_URL="",
    TEAMLORE_RATE_LIMIT="0",
    TEAMLORE_STRIPE_SECRET_KEY="",
    TEAMLORE_STRIPE_WEBHOOK_SECRET="",
)

from config.settings import *  # noqa: F403
from config.settings import DATABASES, REGIONS

# The planes are kept apart, so that a join or a transaction on the wrong one fails at once.
DATABASES["default"] |= {"CONN_MAX_AGE": 0, "TEST": {"NAME": "control"}}
DATABASES["region"] = DATABASES["default"] | {"TEST": {"NAME": "region"}}
DATABASES["far"] = DATABASES["default"] | {"TEST": {"NAME": "far"}}
REGIONS = {"default": REGIONS["default"] | {"DATABASE": "region"}}
CONTROL_HAS_CONTENT_TABLES = False

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
REVOCATIONS_FILE = None
WHITENOISE_AUTOREFRESH = True
