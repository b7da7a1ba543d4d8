"""A zip with a Markdown file for each memory, under names that Windows takes too."""

import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from django.utils.text import slugify

from memories.models import Memory
from memories.transfer.formats.batches import oldest_first
from memories.transfer.formats.selection import Selection
from memories.transfer.history import filled
from memories.transfer.reading import exports

# In bytes, so that a path stays under Windows' 260 characters with room for the folder around it.
LONGEST_NAME = 60
DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


class _Pipe:
    """Has no `seek`, so zipfile writes each file once and for all."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:
        self.pieces.append(piece)
        return len(piece)

    def flush(self) -> None:
        pass

    def drain(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def write(selection: Selection) -> Iterator[bytes]:
    pipe: Any = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for batch in oldest_first(selection.active):
            for memory in batch:
                archive.writestr(path_of(memory), _document(memory))
            yield pipe.drain()
    yield pipe.drain()


def path_of(memory: Memory) -> str:
    folders = [_safe(name) for name in (memory.domain.slug, memory.repo) if name]
    return "/".join([*folders, f"{_safe(memory.title)}-{memory.short_id}.md"])


def _safe(name: str) -> str:
    slug = slugify(re.sub(r"[/\\.:]", " ", name), allow_unicode=True)
    slug = slug.encode()[:LONGEST_NAME].decode(errors="ignore").strip("-") or "untitled"
    return f"{slug}_" if DEVICE.fullmatch(slug) else slug


def _document(memory: Memory) -> str:
    labels = {name: value for name, value in memory.content.items() if name not in ("title", "body")}
    about = {"author": memory.author_name, "created_at": memory.created_at, "verified_at": memory.verified_at}
    head = {"teamlore": exports.VERSION, "id": memory.short_id, "domain": memory.domain.slug}
    head["restricted"] = memory.domain.is_restricted
    # JSON is YAML, and keeps each value on its line.
    settings = "".join(
        f"{name}: {json.dumps(value, ensure_ascii=False)}\n"
        for name, value in filled(head, labels, about, {"source": memory.source}).items()
    )
    return f"---\n{settings}---\n\n# {memory.title}\n\n{memory.body}\n"
