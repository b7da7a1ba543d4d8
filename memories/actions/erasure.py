from django.apps import apps

from memories.models import Memory
from workspaces import scope

BATCH = 200


def erase_workspace() -> None:
    """Every row of the workspace in scope, in batches, so that a large one never holds a long transaction."""
    # Memories go first, and take most other rows with them.
    for model in sorted(apps.get_app_config("memories").get_models(), key=lambda one: one is not Memory):
        rows = model._base_manager.filter(workspace_id=scope.workspace_id())
        while batch := list(rows.values_list("pk", flat=True)[:BATCH]):
            with scope.changing():
                rows.filter(pk__in=batch).delete()
