"""What `workspaces` knows of plans. It imports no other app, so `billing` fills these lists as it starts."""

from collections.abc import Callable

from workspaces.models import Workspace

# The share of a limit from which people and agents are warned.
NEARLY_FULL = 0.8

# Each gives the name of the plan that sets the workspace's limits, or "".
namers: list[Callable[[Workspace], str]] = []
# Each is called in the transaction that creates, deletes or restores the workspace.
followers: list[Callable[[Workspace], None]] = []


def name_for(workspace: Workspace) -> str:
    return next(filter(None, (name(workspace) for name in namers)), "")


def announce(workspace: Workspace) -> None:
    for follow in followers:
        follow(workspace)
