import gc
import io
import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.urls import Resolver404, get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

django_application = get_wsgi_application()


def warm_up() -> None:
    """Loaded before gunicorn forks, the views and the model are shared by its workers."""
    from memories.encoding.choice import chosen
    from memories.encoding.encoder import get_encoder

    get_resolver().url_patterns  # noqa: B018
    # An endpoint's connections must not be shared.
    if not chosen().provider:
        get_encoder()
    # A collection writes to every object that it looks at, and so would copy their pages into each worker.
    gc.freeze()


def _body_limit(path: str) -> int:
    from workspaces.middleware import MEGABYTE, body_megabytes

    try:
        return body_megabytes(get_resolver().resolve(path).func) * MEGABYTE
    except Resolver404:
        return MEGABYTE


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    # Django takes a body of unstated length for an empty one.
    if "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
        body = environ["wsgi.input"].read(_body_limit(environ["PATH_INFO"]) + 1)
        environ.update({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))})
    return django_application(environ, start_response)


warm_up()
