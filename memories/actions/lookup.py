"""From what a caller wrote to the thing that it names, within the current scope."""

import re

from memories.intake.repos import repo_name
from memories.models import Memory, with_concerns
from workspaces.errors import Missing

ID = re.compile(r"\[?([a-z0-9]{1,12})\]?")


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


def known_repo(address: str) -> str:
    """A bare name, which is all that a folder on disk tells, means the one repository called so."""
    name = repo_name(address)
    if not name or "/" in name:
        return name
    namesakes = Memory.objects.filter(repo__endswith=f"/{name}").values_list("repo", flat=True).distinct()[:2]
    return namesakes[0] if len(namesakes) == 1 else name
