"""A section for AGENTS.md, for tools that cannot ask Teamlore."""

from collections.abc import Iterator

from django.db.models import QuerySet

from memories.client.note_files import BEGIN, END
from memories.models import Memory, Standing, with_concerns
from memories.transfer.formats.batches import oldest_first

HEAD = f"""{BEGIN}
## House rules

The team's pinned memories. Change them in Teamlore: `lore export --format agents` rewrites this section.
"""


def write(memories: QuerySet[Memory]) -> Iterator[bytes]:
    yield HEAD.encode()
    count = 0
    for batch in oldest_first(with_concerns(memories.filter(pinned=True))):
        rules = [one for one in batch if one.standing != Standing.DISPUTED and not one.is_expired]
        count += len(rules)
        yield "".join(map(_rule, rules)).encode()
    ending = "" if count else "\nNo memory is pinned yet.\n"
    yield f"{ending}{END}\n".encode()


def _rule(memory: Memory) -> str:
    """Quoted, so that no heading, open code fence or marker in it reaches the rest of the file."""
    place = ", ".join(filter(None, [memory.repo, *memory.paths]))
    parts = [memory.body, memory.why and f"Why: {memory.why}", place and f"Applies to: {place}"]
    lines = "\n\n".join(filter(None, parts)).split("\n")
    return f"\n### {memory} {memory.title}\n\n" + "".join(f"> {line}".rstrip() + "\n" for line in lines)
