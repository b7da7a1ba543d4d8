"""The values that each filter of the list can take, with how many memories have them."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from uuid import UUID

from django.db.models import Count, F, Func, Max, TextField, Value

from memories.drift.models import Anchor
from memories.filters import ME, SOURCE_JOINTS, SOURCES, Each, Memories, MemoryFilter
from memories.models import Memory
from workspaces.auth import clients
from workspaces.tenancy import scope

ICONS = {
    "tag": "tag",
    "author": "user",
    "agent": "bot",
    "repo": "git-branch",
    "folder": "folder",
    "use": "chart-no-axes-column",
    "trust": "badge-check",
    "warning": "triangle-alert",
    "source": "file-input",
    "kind": "shapes",
    "status": "circle-dot",
    "pinned": "pin",
    "domain": "layers",
}
LABELS = {name: MemoryFilter.base_filters[name].label or name.title() for name in ICONS}
# These take any text, so what was typed is on offer too.
OPEN_ENDED = ("folder", "source")


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    count: int | None = None


def options(name: str, memories: Memories) -> list[Option]:
    """The commonest first, where they are counted."""
    memories = memories.order_by()
    if choices := _choices(name):
        return [Option(str(value), str(label)) for value, label in choices.items()]
    if name == "tag":
        return tags(memories)
    if name == "folder":
        return _folders(memories)
    if name == "author":
        # Someone who has changed their name is still one author.
        known = (
            memories.exclude(author_id=None)
            .values_list("author_id")
            .annotate(Max("author_name"), Count("pk"))
        )
        authors = [Option(str(pk), author, count) for pk, author, count in known]
        return [
            Option(ME, "Me"),
            *_commonest([*authors, *_counted(memories.filter(author_id=None), "author_name")]),
        ]
    if name == "domain":
        domains = scope.current().domains
        counts = memories.values_list("domain_id").annotate(Count("pk"))
        return _commonest(Option(domains[pk].slug, domains[pk].name, count) for pk, count in counts)
    if name == "source":
        # Its first part, whatever kind of source it is.
        head = Func(
            F("source"), Value(f"^[^{SOURCE_JOINTS}]+"), function="substring", output_field=TextField()
        )
        heads = _counted(memories.exclude(source="").annotate(head=head), "head")
        return [*(Option(*one) for one in SOURCES.items()), *(Option(one.value, one.label) for one in heads)]
    if name == "agent":
        by_client = Counter[str]()
        for one in _counted(memories, "client"):
            by_client[clients.usual_name(one.value)] += one.count or 0
        return _commonest(Option(one, clients.label_of(one), count) for one, count in by_client.items())
    return _counted(memories, name)


def tags(memories: Memories) -> list[Option]:
    """Tags that differ only in case are one, under its commonest spelling."""
    spellings = _counted(memories.exclude(tags=[]).annotate(tag=Each("tags")), "tag")
    counts, shown = Counter[str](), {one.value.lower(): one.value for one in reversed(spellings)}
    for one in spellings:
        counts[shown[one.value.lower()]] += one.count or 0
    return _commonest(Option(tag, tag, count) for tag, count in counts.items())


def label_of(name: str, value: str) -> str:
    if name == "agent":
        return clients.label_of(value)
    if name == "author":
        with suppress(ValueError):
            names = Memory.objects.filter(author_id=UUID(value)).values_list("author_name", flat=True)
            return next(iter(names[:1]), "Nobody here")
    domains = {domain.slug: domain.name for domain in scope.current().domains.values()}
    labels = {"author": {ME: "Me"}, "source": SOURCES, "domain": domains}.get(name) or _choices(name)
    return str(labels.get(value, value))


def _choices(name: str) -> dict[str, Any]:
    return dict(MemoryFilter.base_filters[name].extra.get("choices", ()))


def _folders(memories: Memories) -> list[Option]:
    """Uncounted, since one memory may name several files of a folder."""
    listed = memories.exclude(paths=[]).annotate(path=Each("paths")).values_list("path").annotate(Count("pk"))
    named = Anchor.objects.filter(memory__in=memories).order_by().values_list("path").annotate(Count("pk"))
    counts = Counter[str]()
    for path, count in (*listed, *named):
        counts.update(dict.fromkeys(accumulate(path.split("/")[:-1], "{}/{}".format), count))
    return [
        Option(folder, folder)
        for folder, _ in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        if folder.strip("./")
    ]


def _counted(memories: Memories, field: str) -> list[Option]:
    counts = memories.order_by().values_list(field).annotate(Count("pk"))
    return _commonest(Option(value, value, count) for value, count in counts if value)


def _commonest(found: Iterable[Option]) -> list[Option]:
    return sorted(found, key=lambda option: (-(option.count or 0), option.label.casefold()))
