import gc
import json
import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from config import gc_tuning
from workspaces.auth import limits
from workspaces.errors import Invalid

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

django_application = get_wsgi_application()


def warm_up() -> None:
    """Loaded before gunicorn forks, the views and the model are shared by its workers."""
    from memories.embeddings.local import get_encoder
    from memories.embeddings.settings import needed

    get_resolver().url_patterns  # noqa: B018
    # Local models only: an endpoint's connections must not be shared.
    for choice in needed():
        get_encoder(choice)
    # A collection writes to every object that it looks at, and so would copy their pages into each worker.
    gc.freeze()
    gc_tuning.restore_thresholds()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    try:
        limits.prepare(environ)
    except Invalid as refusal:
        start_response("400 Bad Request", [("Content-Type", "application/json")])
        return [json.dumps({"detail": str(refusal)}).encode()]
    return django_application(environ, start_response)


warm_up()
