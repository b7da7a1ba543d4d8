from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from celery.schedules import crontab
from csp.constants import NONE, SELF

from config.databases import database
from config.home import Home, cache_folder

django_stubs_ext.monkeypatch()

env = environ.Env()
home = Home.from_environment()

# The wheel carries templates and static files inside this package; a checkout has them beside it.
PACKAGE = Path(__file__).resolve().parents[1]
ASSETS = PACKAGE if (PACKAGE / "templates").exists() else PACKAGE.parent

# Teamlore

SITE_URL = (env.str("TEAMLORE_URL", "") or home.url()).rstrip("/")
RATE_LIMIT = env.int("TEAMLORE_RATE_LIMIT", 1200)
MODELS_FOLDER = cache_folder() / "models"
ENCODER = env.str("TEAMLORE_ENCODER", "").strip()
ENCODER_URL = env.str("TEAMLORE_ENCODER_URL", "")
ENCODER_KEY = env.str("TEAMLORE_ENCODER_KEY", "")
ENCODER_POOLING = env.str("TEAMLORE_ENCODER_POOLING", "")
ENCODER_QUERY_PREFIX = env.str("TEAMLORE_ENCODER_QUERY_PREFIX", "")
ENCODER_TEXT_PREFIX = env.str("TEAMLORE_ENCODER_TEXT_PREFIX", "")
REGIONAL_APPS = {"memories", "insights", "teamwork", "transfer"}

# Django

DEBUG = False
SECRET_KEY = env.str("TEAMLORE_SECRET_KEY", "") or home.secret_key()
ROOT_URLCONF = "config.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DATETIME_FORMAT = "j M Y, H:i"
DATE_FORMAT = "j M Y"

INSTALLED_APPS = [
    "config",
    "workspaces",
    "workspaces.scim",
    "memories",
    "memories.insights",
    "memories.teamwork",
    "memories.transfer",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_cotton",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "lucide",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "workspaces.middleware.retry_after",
    "workspaces.middleware.BodyLimitMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "workspaces.middleware.reader_time_zone",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["workspaces.templatetags.layout"],
        },
    }
]
FORM_RENDERER = "workspaces.forms.Renderer"
# Not the session: a message may mention content, which stays out of the control database.
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
# Serving straight from the packages means that nothing is collected or written at start.
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": database(env.str("DATABASE_URL", "") or home.database_url())}
DATABASE_ROUTERS = ["workspaces.scope.PlaneRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Security

site = urlsplit(SITE_URL)
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    site.netloc.removesuffix(f":{site.port}"),
    *env.list("TEAMLORE_ALLOWED_HOSTS", default=[]),
]
CSRF_TRUSTED_ORIGINS = [f"{site.scheme}://{site.netloc}"]
SESSION_COOKIE_NAME = "teamlore_session"
CSRF_COOKIE_NAME = "teamlore_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = site.scheme == "https"
# The largest that any route takes; BodyLimitMiddleware holds each route to its own.
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# Mail

SENDS_MAIL = bool(env.str("TEAMLORE_EMAIL_URL", ""))
mail = env.email_url_config(env.str("TEAMLORE_EMAIL_URL", "") or "dummymail://")
DELIVERY_BACKEND = mail.pop("EMAIL_BACKEND")
vars().update(mail)
EMAIL_BACKEND = "workspaces.mail.Outbox" if SENDS_MAIL else DELIVERY_BACKEND
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = env.str("TEAMLORE_EMAIL_FROM", f"Teamlore <teamlore@{site.hostname}>")

# Background work

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or home.broker_url()
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A request must not wait for an absent broker: a sweep redoes whatever was not published.
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 5}
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "send mail": {"task": "workspaces.tasks.send_mail", "schedule": 60, "options": {"expires": 60}},
}
# Each is sent once for every region, with its name, to a worker that has its database.
REGIONAL_SWEEPS: dict[str, dict[str, Any]] = {
    "catch up": {"task": "memories.tasks.catch_up", "schedule": 30, "options": {"expires": 30}},
    "purge": {"task": "workspaces.tasks.purge", "schedule": crontab(minute=43)},
    "tidy up": {"task": "memories.tasks.tidy_up", "schedule": crontab(minute="*/10")},
    "fade trust": {"task": "memories.tasks.fade_trust", "schedule": crontab(minute=17, hour=3)},
    "go on importing": {"task": "memories.transfer.tasks.resume", "schedule": 30, "options": {"expires": 30}},
    "roll up": {"task": "memories.insights.tasks.roll_up", "schedule": 60, "options": {"expires": 60}},
    "tidy runs": {"task": "memories.teamwork.tasks.tidy_up", "schedule": crontab(minute="*/10")},
}

# The cache holds rate-limit counters and clients' names, so losing it must not fail a request.
if CELERY_BROKER_URL.startswith("redis"):
    CACHES = {
        "default": {
            "BACKEND": "django_redis.cache.RedisCache",
            "LOCATION": CELERY_BROKER_URL.replace("redis+socket:", "unix:").replace("virtual_host=", "db="),
            "KEY_PREFIX": "teamlore",
            "OPTIONS": {"IGNORE_EXCEPTIONS": True, "SOCKET_CONNECT_TIMEOUT": 1, "SOCKET_TIMEOUT": 1},
        }
    }

# REST

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "memories.api.errors.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Teamlore",
    "DESCRIPTION": "A team's shared memory. Send a key from the Connect page as `Authorization: Bearer KEY`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "APPEND_COMPONENTS": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "SECURITY": [{"key": []}],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/icon.svg",
}
