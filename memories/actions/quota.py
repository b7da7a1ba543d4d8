"""A workspace's limit on memories. It stops only growth, and costs nothing where there is none."""

from collections.abc import Iterator
from contextlib import contextmanager

from memories.models import Memory
from memories.models.memory import LIVE
from workspaces import scope
from workspaces.errors import Clash
from workspaces.models.tenants import NEARLY_FULL

REMEDY = "a workspace owner can raise the limit under Settings, or retiring memories makes room"


class Full(Clash):
    def __init__(self, limit: int) -> None:
        is_agent = scope.current().key is not None
        advice = "Trying again will not help. Tell the person you work for that" if is_agent else "Either"
        super().__init__(
            f"Nothing was stored: this would take the workspace past its limit of {limit:,} memories. "
            f"{advice} {REMEDY}. Searching, reacting and correcting still work."
        )


def count() -> int:
    """In every domain, also those that the actor cannot read."""
    return Memory._base_manager.filter(workspace_id=scope.workspace_id(), status__in=LIVE).count()


def check(has_added: bool) -> list[str]:
    """Call it last in the transaction that added memories, which a refusal undoes. Returns notices."""
    limit = scope.current().workspace.memory_limit
    if not (has_added and limit):
        return []
    # So that each writer counts what all those before it added.
    scope.take_turn(f"quota {scope.workspace_id()}")
    used = count()
    if used > limit:
        raise Full(limit)
    if used < limit * NEARLY_FULL:
        return []
    # No exact count: it would tell the writer of what is in restricted domains.
    how_near = "has now reached" if used == limit else "is close to"
    return [f"The workspace {how_near} its limit of {limit:,} memories; {REMEDY}."]


@contextmanager
def checking() -> Iterator[None]:
    """`check` for a change that may add memories or only trade them. It goes inside `scope.changing()`."""
    if not scope.current().workspace.memory_limit:
        yield
        return
    before = count()
    yield
    check(count() > before)
