from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from config import regions
from config.databases import database
from config.environment import read
from config.home import Home, cache_folder
from config.ops.monitoring import log_settings, logs

django_stubs_ext.monkeypatch()

home = Home.from_environment()

# The wheel carries templates and static files inside this package; a checkout has them beside it.
PACKAGE = Path(__file__).resolve().parents[1]
ASSETS = PACKAGE if (PACKAGE / "templates").exists() else PACKAGE.parent

# Teamlore

SITE_URL = (read("TEAMLORE_URL") or home.url()).rstrip("/")
RATE_LIMIT = read("TEAMLORE_RATE_LIMIT")
MODELS_FOLDER = cache_folder() / "models"
ENCODER = read("TEAMLORE_ENCODER")
ENCODER_URL = read("TEAMLORE_ENCODER_URL")
ENCODER_KEY = read("TEAMLORE_ENCODER_KEY")
ENCODER_POOLING = read("TEAMLORE_ENCODER_POOLING")
ENCODER_QUERY_PREFIX = read("TEAMLORE_ENCODER_QUERY_PREFIX")
ENCODER_TEXT_PREFIX = read("TEAMLORE_ENCODER_TEXT_PREFIX")
STRIPE_SECRET_KEY = read("TEAMLORE_STRIPE_SECRET_KEY")
STRIPE_WEBHOOK_SECRET = read("TEAMLORE_STRIPE_WEBHOOK_SECRET")
STRIPE_API_URL = read("TEAMLORE_STRIPE_API_URL").rstrip("/")
BILLING_GRACE_DAYS = read("TEAMLORE_BILLING_GRACE_DAYS")

WORKSPACE_ADAPTER = "config.adapter.WorkspaceAdapter"

# Django

DEBUG = False
SECRET_KEY = read("TEAMLORE_SECRET_KEY") or home.secret_key()
ROOT_URLCONF = "config.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DATETIME_FORMAT = "j M Y, H:i"
DATE_FORMAT = "j M Y"

INSTALLED_APPS = [
    "config",
    "config.ops.backups",
    "config.ops.monitoring",
    "workspaces",
    "workspaces.deliveries",
    "workspaces.erasure",
    "workspaces.oauth",
    "workspaces.regions.relocation",
    "workspaces.regions.relocation.gates",
    "workspaces.scim",
    "workspaces.sso",
    "billing",
    "memories",
    "memories.curation",
    "memories.inbox",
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
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_cotton",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "lucide",
    "rest_framework",
]

MIDDLEWARE = [
    "config.proxy.behind_proxies",
    "config.ops.monitoring.middleware.observe",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "config.front.answer_questions",
    "workspaces.middleware.retry_after",
    "workspaces.middleware.BodyLimitMiddleware",
    "workspaces.regions.middleware.relay_to_region",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "workspaces.regions.middleware.OutageMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "workspaces.middleware.reader_time_zone",
    "workspaces.sso.guards.ConfinementMiddleware",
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

# Databases and regions; docs/scaling.md explains them.

DATABASES = {"default": database(read("DATABASE_URL") or home.database_url())}
DATABASE_ROUTERS = ["workspaces.tenancy.scope.PlaneRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# The labels of the apps whose tables are in a region's database.
REGIONAL_APPS = {"memories", "curation", "inbox", "insights", "teamwork", "transfer", "gates"}
CONTROL_HAS_CONTENT_TABLES = True
# DATABASE is an alias, or empty on a node that was not given the region's database.
REGIONS: dict[str, dict[str, Any]] = {}

for region in regions.declared():
    alias = "default" if region.is_in_control else ""
    if url := home.region(region.name).database_url() if region.is_embedded else region.database_url:
        alias = f"region-{region.name}"
        DATABASES[alias] = database(url)
    REGIONS[region.name] = {
        "LABEL": region.label,
        "DATABASE": alias,
        "IS_EMBEDDED": region.is_embedded,
        "URL": region.url,
        "OUTSIDE_ENCODER": region.allows_outside_encoder,
    }

for each in DATABASES.values():
    if each.get("ENGINE") == "django.db.backends.postgresql":
        each["ENGINE"] = "workspaces.tenancy.postgresql"

# Backups

BACKUP_HOURS = read("TEAMLORE_BACKUP_HOURS")
BACKUP_KEEP = read("TEAMLORE_BACKUP_KEEP")
if (BACKUP_WARN_HOURS := read("TEAMLORE_BACKUP_WARN_HOURS")) is None:
    BACKUP_WARN_HOURS = 2 * (BACKUP_HOURS or 24)
REVOCATIONS_FILE: Path | None = home.revocations


# Only what lies on this machine anyway is copied to its disk unasked.
_main = read("TEAMLORE_BACKUP_FOLDER") or (None if read("DATABASE_URL") else home.path / "backups")
BACKUP_FOLDERS = {regions.DEFAULT: _main} | {
    each.name: read(regions.variable(each.name, "BACKUP_FOLDER")) or (_main if each.is_embedded else None)
    for each in regions.declared()
    if not each.is_in_control
}

# Security

site = urlsplit(SITE_URL)
_region_urls = [each["URL"] for each in REGIONS.values() if each["URL"]]
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    site.netloc.removesuffix(f":{site.port}"),
    *read("TEAMLORE_ALLOWED_HOSTS"),
    *(url.netloc.removesuffix(f":{url.port}") for url in map(urlsplit, _region_urls)),
]
CSRF_TRUSTED_ORIGINS = [f"{site.scheme}://{site.netloc}", *_region_urls]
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

PROXY_COUNT = read("TEAMLORE_PROXY_COUNT")
SECURE_SSL_REDIRECT = site.scheme == "https"
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz)$"]
SECURE_HSTS_SECONDS = read("TEAMLORE_HSTS_SECONDS") if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Entering the browsers' preload list binds a whole domain for years, which only its owner can decide.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
IS_ON_LOOPBACK = site.scheme == "http" and site.hostname in ("localhost", "127.0.0.1", "::1")
# HSTS, the redirect to https, and the two secure cookies.
ONLY_WITH_TLS = ["security.W004", "security.W008", "security.W012", "security.W016"]
# No request leaves the machine, so there is no TLS to insist on. On any other plain address they stay.
if IS_ON_LOOPBACK:
    SILENCED_SYSTEM_CHECKS += ONLY_WITH_TLS

# Mail

SENDS_MAIL = bool(read("TEAMLORE_EMAIL_URL"))
mail = environ.Env.email_url_config(read("TEAMLORE_EMAIL_URL") or "dummymail://")
DELIVERY_BACKEND = mail.pop("EMAIL_BACKEND")
vars().update(mail)
EMAIL_BACKEND = "workspaces.mail.Outbox" if SENDS_MAIL else DELIVERY_BACKEND
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = read("TEAMLORE_EMAIL_FROM") or f"Teamlore <teamlore@{site.hostname}>"

# REST

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "memories.api.base.explain",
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
    "ENUM_NAME_OVERRIDES": {
        "StateEnum": "memories.teamwork.models.State",
        "VerdictEnum": "memories.models.Verdict",
        "NameStateEnum": "memories.drift.models.NameAnchor.State",
        "BranchStateEnum": "memories.drift.models.BranchWork.State",
        "AssessmentEnum": "memories.drift.models.Assessment.Verdict",
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/icon.svg",
}

# Logs and metrics; docs/running.md explains them.

METRICS_TOKEN = read("TEAMLORE_METRICS_TOKEN")
LOGGING_CONFIG = "config.ops.monitoring.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": logs.FORMATTERS[log_settings.log_format()]}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "chosen",
            "filters": [logs.is_not_duplicate],
            "level": log_settings.log_level(),
        }
    },
    # Whatever the level, libraries report only problems: their chatter quotes requests and queries.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{package: {"level": log_settings.log_level()} for package in logs.OURS},
        "django": {"level": "ERROR"},
        "gunicorn.error": {"level": "ERROR", "propagate": True},
        # Tasks that fail are reported by config.ops.monitoring.task_signals.
        "celery.app.trace": {"level": "CRITICAL"},
    },
}
