from django.apps import apps
from django.conf import settings

from memories.models import Memory
from memories.search import graphs, vectors
from workspaces import scope

BATCH = 1_000


def erase_workspace() -> None:
    """Every row of the workspace in scope, in batches, so that a large one never holds a long transaction."""
    # Memories go first, and take most other rows with them.
    regional = [model for model in apps.get_models() if model._meta.app_label in settings.REGIONAL_APPS]
    for model in sorted(regional, key=lambda one: one is not Memory):
        rows = model._base_manager.filter(workspace_id=scope.workspace_id())
        while batch := list(rows.values_list("pk", flat=True)[:BATCH]):
            with scope.changing():
                vectors.hold_off(batch)
                rows.filter(pk__in=batch).delete()
    graphs.tend(wait=True)
