"""A workspace's limit on memories."""

from memories.models import Memory
from memories.models.memory import LIVE
from workspaces import scope
from workspaces.errors import Denied


def count() -> int:
    return Memory._base_manager.filter(workspace_id=scope.workspace_id(), status__in=LIVE).count()


def check(has_added: bool) -> list[str]:
    """Call it last in the transaction that added memories, which a refusal undoes. Returns notices."""
    limit = scope.current().workspace.memory_limit
    if has_added and limit and count() > limit:
        raise Denied(f"This workspace is at its limit of {limit:,} memories.")
    return []
