"""From what a caller wrote to the thing that it names, within the current scope."""

import re
from collections.abc import Callable

from memories.intake.repos import repo_name
from memories.models import Memory, with_concerns
from memories.search import sql
from workspaces import scope
from workspaces.errors import Missing

ID = re.compile(r"\[?([a-z0-9]{1,12})\]?")
# It skips from one name to the next in the index, where DISTINCT would read every memory.
REPOS = """
    WITH RECURSIVE named(repo) AS (
        SELECT '' UNION ALL SELECT (
            SELECT repo FROM memories_memory
            WHERE workspace_id = %(workspace)s AND repo > named.repo AND domain_id = ANY(%(domains)s::uuid[])
            ORDER BY repo LIMIT 1
        ) FROM named WHERE repo IS NOT NULL
    ) SELECT repo FROM named
"""


def by_id(reference: str) -> Memory | None:
    """Agents often copy the brackets with the id."""
    match = ID.fullmatch(reference.strip().lower())
    return with_concerns(Memory.objects.filter(short_id=match[1])).first() if match else None


def find(reference: str) -> Memory:
    memory = by_id(reference)
    if memory is None:
        raise Missing("There is no memory with that id. Use an id from a search's answer.")
    return memory


def refresh(*memories: Memory) -> None:
    """Reads them again, now that the caller holds `scope.changing()`."""
    for memory in memories:
        vars(memory).pop("fetched_concerns", None)
        try:
            memory.refresh_from_db()
        except Memory.DoesNotExist:
            raise Missing(f"{memory} has just been erased.") from None


def known_repo(address: str, list_repos: Callable[[], list[str]] | None = None) -> str:
    """A bare name, which is all that a folder on disk tells, means the one repository called so."""
    name = repo_name(address)
    if not name or "/" in name:
        return name
    namesakes = [repo for repo in (list_repos or repos)() if repo.endswith(f"/{name}")]
    return namesakes[0] if len(namesakes) == 1 else name


def repos() -> list[str]:
    """Those that memories name, in order."""
    readable = {"workspace": scope.workspace_id(), "domains": list(scope.current().domains)}
    return [repo for (repo,) in sql.rows(REPOS, readable) if repo]
