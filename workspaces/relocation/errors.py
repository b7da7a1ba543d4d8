"""What stops a move. The messages are shown to the workspace's admins, so they quote no content."""

from workspaces.errors import Unavailable


class Impossible(Exception):
    """Before the switch the move is rolled back; after it, held until the operator has helped."""


class BackupRunning(Unavailable):
    def __init__(self) -> None:
        super().__init__("Its search indexes cannot be dropped until the running backup has ended.", wait=60)
