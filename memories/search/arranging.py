from memories.search import graphs, words
from workspaces.relocation.errors import BackupRunning


def arrange() -> None:
    """After all of a workspace's rows have come to a region, or have left it."""
    words.file_postings()
    if not graphs.are_in_order() and graphs.is_backup_running():
        raise BackupRunning
    graphs.tend(wait=True)
