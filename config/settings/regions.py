"""Where content lives; docs/residency.md explains it."""

from typing import Any
from urllib.parse import urlsplit

from config import regions
from config.databases import database
from config.settings.base import (
    ALLOWED_HOSTS,
    CELERY_BEAT_SCHEDULE,
    CSRF_TRUSTED_ORIGINS,
    DATABASES,
    MIDDLEWARE,
    REGIONAL_SWEEPS,
    home,
)
from workspaces.regions.queues import queue_for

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
    if region.url:
        address = urlsplit(region.url)
        ALLOWED_HOSTS.append(address.netloc.removesuffix(f":{address.port}"))
        CSRF_TRUSTED_ORIGINS.append(region.url)
    for title, sweep in REGIONAL_SWEEPS.items():
        options = {**sweep.get("options", {}), "queue": queue_for(region.name)}
        CELERY_BEAT_SCHEDULE[f"{title} in {region.name}"] = sweep | {
            "args": [region.name],
            "options": options,
        }

for each in DATABASES.values():
    if each.get("ENGINE") == "django.db.backends.postgresql":
        each["ENGINE"] = "workspaces.regions.postgresql"

MIDDLEWARE.insert(
    MIDDLEWARE.index("django.contrib.sessions.middleware.SessionMiddleware"),
    "workspaces.regions.middleware.relay_to_region",
)
MIDDLEWARE.insert(
    MIDDLEWARE.index("django.contrib.auth.middleware.AuthenticationMiddleware") + 1,
    "workspaces.regions.middleware.OutageMiddleware",
)
