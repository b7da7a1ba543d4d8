"""The steps that check the settings, the servers and the secret key, and migrate the databases."""

import os
from typing import Any

import django
from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from kombu import Connection

from config.environment import read
from config.ops.services import processes
from config.ops.services.console import CannotRun, cause

ACCEPT_KEY = "TEAMLORE_ACCEPT_NEW_KEY"


def prepare() -> dict[str, Any]:
    load_settings()
    check_broker()
    for problem in checks.run_checks():
        if problem.is_serious() and not problem.is_silenced():
            raise CannotRun(f"{problem.msg} {problem.hint or ''}".strip())

    # These need the app registry.
    from config.front import special_routes
    from config.models import accept, is_the_known_one
    from config.ops.upgrades.migrate import upgrade
    from memories.embeddings import nli
    from memories.embeddings.download import has_encoder
    from memories.embeddings.runtime import GRAPH
    from memories.embeddings.settings import needed
    from workspaces.actions.workspaces import first_owner_link

    upgrade()
    prepared = {
        "first_owner_link": first_owner_link(),
        "routes": special_routes(),
        "relays": not all(region["DATABASE"] for region in settings.REGIONS.values()),
        "has_models": all(map(has_encoder, needed())) and nli.is_fetched(),
        "encoder": next((str(choice.folder / GRAPH) for choice in needed()), None),
    }
    if read(ACCEPT_KEY):
        accept()
    if not is_the_known_one():
        raise CannotRun(
            "This database was set up with another secret key; set TEAMLORE_SECRET_KEY to that one, "
            f"or start once with {ACCEPT_KEY}=true if you mean to change it."
        )
    return prepared


def load_settings() -> None:
    try:
        settings.DATABASES  # noqa: B018
    except (ImproperlyConfigured, ValueError) as error:
        raise CannotRun(f"A setting cannot be read ({cause(error)}).") from error
    django.setup()


def check_broker() -> None:
    options = {"socket_connect_timeout": 10}
    try:
        with Connection(settings.CELERY_BROKER_URL, transport_options=options) as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:
        # Each transport raises errors of its own.
        remedy = "check CELERY_BROKER_URL" if os.environ.get("CELERY_BROKER_URL") else "start Teamlore again"
        raise CannotRun(f"The broker cannot be reached ({cause(error)}); {remedy}.") from error


if __name__ == "__main__":
    processes.answer(prepare)
