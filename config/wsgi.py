import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from config import gc_tuning

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

application = get_wsgi_application()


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


warm_up()
