"""From what a caller wrote to the thing that it names, within the current scope."""

import re

from memories.models import Memory, with_concerns
from memories.repositories.names import known_repo as known_repo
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
