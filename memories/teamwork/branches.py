from memories.client.repos import MAIN_BRANCHES
from memories.models import Repository

# `develop` holds everybody's work too, but is never guessed to be the branch that is synced.
SHARED_BRANCHES = (*MAIN_BRANCHES, "develop")


def is_for_one_task(repo: str, branch: str) -> bool:
    """A main branch holds everybody's work, so what happens to it says nothing about one run."""
    if not repo or not branch or branch in SHARED_BRANCHES:
        return False
    return not Repository.objects.filter(name=repo, branch=branch).exists()
