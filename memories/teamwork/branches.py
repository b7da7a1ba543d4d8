from memories.models import Repository

USUAL_MAINLINES = ("main", "master", "trunk", "develop")


def is_for_one_task(repo: str, branch: str) -> bool:
    """A main branch holds everybody's work, so what happens to it says nothing about one run."""
    if not repo or not branch or branch in USUAL_MAINLINES:
        return False
    return not Repository.objects.filter(name=repo, branch=branch).exists()
