"""The files that say a memory, and the hashes by which each section is known again.

Each such file has an `Origin`, and `Memory.source` names one.
"""

import hashlib
import json
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from memories.client.notes import files
from memories.models import CONTENT_FIELDS, LIVE, Kind, Memory
from memories.transfer.models import Import, Item, Origin

TEXT_FIELDS = ("title", "body", "why")
# Among the marks of a section whose memory has its title from another file.
COPY = "is_copy"
# Among a section's marks, those of its paths one by one.
EACH_PATH = "each_path"
EMPTY: dict[str, Any] = dict.fromkeys(CONTENT_FIELDS, "") | {
    "kind": Kind.FACT.value,
    "paths": [],
    "tags": [],
    "expires_on": None,
}
_encode = json.JSONEncoder(sort_keys=True, default=str).encode


def mark(value: Any) -> str:
    return hashlib.sha256(_encode(value).encode()).hexdigest()[:32]


def content_of(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: fields.get(name) or empty for name, empty in EMPTY.items()}


def marks_of(fields: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: mark(fields[name])[:12] if fields.get(name) else empty for name, empty in _empty_marks().items()
    }


@cache
def _empty_marks() -> dict[str, str]:
    return {name: mark(value)[:12] for name, value in EMPTY.items()}


def fingerprint_of(fields: Mapping[str, Any]) -> str:
    """Without building a memory, most of whose cost is in drawing its ids."""
    text: Any = SimpleNamespace(wording=[fields[name] for name in TEXT_FIELDS], repo=fields["repo"])
    return Memory.make_fingerprint(text)


def gist_of(fields: Mapping[str, Any]) -> str:
    return mark(fields["body"].split())


def update_named_source(memory_ids: Iterable[UUID | str | None]) -> None:
    """For when the file that a memory names no longer says it, and another does."""
    saying = Origin.objects.filter(memory=OuterRef("pk"), is_gone=False)
    imported = Memory.objects.filter(Exists(saying), pk__in=set(filter(None, memory_ids))).exclude(source="")
    imported.filter(~Exists(saying.filter(path=OuterRef("source")))).update(
        source=Subquery(saying.order_by("path").values("path")[:1])
    )


def find_copies(job: Import, items: list[Item]) -> dict[UUID, Memory]:
    """By item, the live memory that the same section of another tool's instructions has become."""
    rules = [item for item in items if _tool(item.file.path)]
    origins = _with_text_of(job, rules).filter(is_gone=False, memory__status__in=LIVE)
    origins = origins.filter(memory__domain_id=job.domain_id).select_related("memory")
    known: dict[object, list[Origin]] = {}
    for origin in origins if rules else []:
        known.setdefault((origin.key, origin.gist, origin.marks["paths"]), []).append(origin)
    return {
        item.pk: origin.memory
        for item in rules
        for origin in known.get(_section(item), [])
        if origin.memory and _are_for_two_tools(origin.path, item.file.path)
    }


def repeats(items: Iterable[Item]) -> Iterator[Item]:
    """Those that say what an earlier one of them says."""
    texts = set()
    files: dict[object, str] = {}
    for item in items:
        text = item.fingerprint, item.wording["domain"]
        first = files.setdefault(_section(item), item.file.path) if _tool(item.file.path) else ""
        if text in texts or _are_for_two_tools(first, item.file.path):
            yield item
        texts.add(text)


def find_ended(job: Import, items: list[Item]) -> dict[UUID, Origin]:
    """By item, where its text came in before, under any file's name, if that memory is out of use."""
    origins = _with_text_of(job, items).exclude(memory__status__in=LIVE)
    ended = {(one.key, one.gist): one for one in origins}
    return {item.pk: origin for item in items if (origin := ended.get((item.key, item.gist)))}


def _with_text_of(job: Import, items: list[Item]) -> QuerySet[Origin]:
    return job.origins.filter(gist__in=[item.gist for item in items])


def _section(item: Item) -> tuple[str, str, str]:
    """The file's own heading is no part of it, since that often names the tool."""
    return item.key, item.gist, marks_of(item.wording)["paths"]


@lru_cache(1_000)
def _tool(path: str) -> str:
    label = files.format_of(path)
    if label == files.AGENTS:
        return posixpath.basename(path)
    return label if files.is_rules(label) else ""


def _are_for_two_tools(one: str, other: str) -> bool:
    """Two files for one tool are about two things, which their titles tell apart."""
    return bool(_tool(one)) and _tool(one) != _tool(other)
