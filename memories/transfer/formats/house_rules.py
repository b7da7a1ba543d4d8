"""A section for AGENTS.md, for tools that cannot ask Teamlore."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import QuerySet

from memories.client.note_text import BEGIN, END
from memories.models import Memory, Standing, with_concerns
from memories.transfer.formats.batches import oldest_first
from memories.transfer.formats.selection import Selection
from workspaces import scope

HEAD = f"""{BEGIN}
## House rules

The team's pinned memories. Change them in Teamlore: `lore export --format agents` rewrites this section.
"""


def write(selection: Selection) -> Iterator[bytes]:
    yield HEAD.encode()
    count = 0
    for batch in oldest_first(with_concerns(_pinned(selection))):
        rules = [one for one in batch if one.standing != Standing.DISPUTED and not one.is_expired]
        count += len(rules)
        yield "".join(map(_rule, rules)).encode()
    ending = "" if count else "\nNo memory is pinned yet.\n"
    yield f"{ending}{END}\n".encode()


def _pinned(selection: Selection) -> QuerySet[Memory]:
    pinned = replace(selection, repo="").active.filter(pinned=True)
    pinned = pinned.filter(repo__in=[selection.repo, ""]) if selection.repo else pinned
    # The file gets committed, where everyone reads it.
    closed = [
        one.pk for one in scope.current().domains.values() if one.is_restricted and one != selection.domain
    ]
    return pinned.exclude(domain_id__in=closed)


def _rule(memory: Memory) -> str:
    """Quoted, so that no heading, open code fence or marker in it reaches the rest of the file."""
    place = ", ".join(filter(None, [memory.repo, *memory.paths]))
    parts = [memory.body, memory.why and f"Why: {memory.why}", place and f"Applies to: {place}"]
    lines = "\n\n".join(filter(None, parts)).split("\n")
    return f"\n### {memory} {memory.title}\n\n" + "".join(f"> {line}".rstrip() + "\n" for line in lines)
