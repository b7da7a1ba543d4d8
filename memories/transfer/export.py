"""Exports, in each of their forms."""

import codecs
import csv
import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from memories.client.notes.files import BEGIN, END
from memories.inbox.models import Comment
from memories.models import Memory, Reaction, Revision, Standing, Status
from memories.repositories import names
from memories.review.models import Concern, with_concerns
from memories.teamwork.models import Ticket
from memories.transfer import export_lines
from memories.transfer.export_lines import filled
from memories.transfer.readers import json_files
from memories.transfer.readers.json_files import COLUMNS, guard
from memories.validation.reader import Reader
from workspaces.actions import audit
from workspaces.errors import Invalid
from workspaces.models import Domain, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

BATCH = 200

# In bytes, so that a path stays under Windows' 260 characters with room for the folder around it.
LONGEST_NAME = 60
DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")

HEAD = f"""{BEGIN}
## House rules

The team's pinned memories. Change them in Teamlore: `lore export --format agents` rewrites this section.
"""

# An export up to this size is sent with its length, or else as an error that can still be explained.
SENT_WHOLE = 2**18


def oldest_first(rows: QuerySet[Any], tie: str = "short_id") -> Iterator[list[Any]]:
    """By position and not by offset or cursor, so that a slow reader holds no transaction open."""
    rows = rows.order_by("created_at", tie)
    batch = list(rows[:BATCH])
    while batch:
        yield batch
        moment, name = batch[-1].created_at, getattr(batch[-1], tie)
        later = rows.filter(Q(created_at__gt=moment) | Q(**{f"{tie}__gt": name}), created_at__gte=moment)
        batch = list(later[:BATCH])


@dataclass(frozen=True)
class Selection:
    """What an export is narrowed to, within all that the actor may read."""

    repo: str
    domain: Domain | None
    # Memories that were picked in the list, whatever their status. No ticket goes with them.
    only: list[UUID] | None = None

    def of(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        if self.only is not None:
            return rows.filter(pk__in=self.only)
        rows = rows.filter(repo=self.repo) if self.repo else rows
        return rows.filter(domain_id=self.domain.pk) if self.domain else rows

    @property
    def domains_left_out(self) -> list[str]:
        """Only an admin may know of a domain that is closed to them."""
        actor = scope.current()
        if self.domain or self.only is not None or not actor.is_at_least(Role.ADMIN):
            return []
        others = actor.workspace.domains.exclude(pk__in=actor.domains).order_by("slug")
        return [f"{one.slug} ({'archived' if one.archived_at else 'not open to you'})" for one in others]

    @property
    def active(self) -> QuerySet[Memory]:
        return self.of(
            Memory.objects.filter(status=Status.ACTIVE) if self.only is None else Memory.objects.all()
        )


def write_jsonl(selection: Selection) -> Iterator[bytes]:
    """Everything, with its history. It says nothing of when or where it was made, so two can be compared."""
    memories, board = selection.of(Memory.objects.all()), selection.of(Ticket.objects.all())
    used = {pk for rows in (memories, board) for pk in rows.values_list("domain_id", flat=True).distinct()}
    if not selection.repo and selection.only is None:
        # An empty domain has its policy and its restriction all the same.
        used |= {selection.domain.pk} if selection.domain else set(scope.current().domains)
    readable = sorted(scope.current().domains.values(), key=lambda domain: domain.slug)
    yield _lines([{"type": "export", "format": json_files.NAME, "version": json_files.VERSION}])
    yield _lines(export_lines.domain_record(domain) for domain in readable if domain.pk in used)
    count = 0
    for batch in oldest_first(memories.prefetch_related("successor")):
        count += len(batch)
        yield _lines(_with_history(batch))
    for batch in oldest_first(export_lines.with_history(board, memories), "number"):
        yield _lines(map(export_lines.ticket_record, batch))
    yield _lines([filled({"type": "end", "memories": count, "domains_left_out": selection.domains_left_out})])


def _with_history(batch: list[Memory]) -> Iterator[export_lines.Record]:
    revisions = _by_memory(Revision.objects.all(), batch)
    reactions = _by_memory(Reaction.objects.all(), batch)
    concerns = _by_memory(Concern.objects.select_related("other"), batch)
    comments = _by_memory(Comment.objects.all(), batch)
    answers = Concern.objects.filter(is_dismissed=True, other__isnull=False).values_list("memory", "other")
    paired = set(chain(*answers.filter(Q(memory__in=batch) | Q(other__in=batch))))
    for one in batch:
        record = export_lines.memory_record(one, revisions[one.pk], reactions[one.pk], concerns[one.pk])
        yield record | filled(
            {"both_hold": export_lines.answer_records(one) if one.pk in paired else []},
            {"comments": list(map(export_lines.comment_record, comments[one.pk]))},
        )


def _by_memory(rows: QuerySet[Any], batch: list[Memory]) -> dict[UUID, list[Any]]:
    """`prefetch_related` builds a manager for each memory, which takes most of an export's time."""
    grouped = defaultdict(list)
    for row in rows.filter(memory__in=[memory.pk for memory in batch]):
        grouped[row.memory_id].append(row)
    return grouped


def _lines(records: Iterable[export_lines.Record]) -> bytes:
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records).encode()


def write_csv(selection: Selection) -> Iterator[bytes]:
    # Without the byte order mark Excel takes the file for a legacy encoding.
    yield codecs.BOM_UTF8 + _rows([(*COLUMNS, "restricted")])
    for batch in oldest_first(selection.active):
        yield _rows(map(_row, batch))


def _row(memory: Memory) -> list[str]:
    about = (memory.domain.slug, memory.evidence_url, memory.source, memory.author_name)
    times = (one and one.isoformat(timespec="seconds") for one in (memory.created_at, memory.verified_at))
    restricted = "true" if memory.domain.is_restricted else ""
    return [_cell(value) for value in (memory.short_id, *memory.content.values(), *about, *times, restricted)]


def _cell(value: Any) -> str:
    if isinstance(value, list):
        is_plain = not any("," in item or item.startswith("[") or item == "null" for item in value)
        value = ", ".join(value) if is_plain else json.dumps(value, ensure_ascii=False)
    return guard(str(value or ""), is_read_back=True)


def _rows(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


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


def write_markdown(selection: Selection) -> Iterator[bytes]:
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
    head = {"teamlore": json_files.VERSION, "id": memory.short_id, "domain": memory.domain.slug}
    head["restricted"] = memory.domain.is_restricted
    # JSON is YAML, and keeps each value on its line.
    settings = "".join(
        f"{name}: {json.dumps(value, ensure_ascii=False)}\n"
        for name, value in filled(head, labels, about, {"source": memory.source}).items()
    )
    return f"---\n{settings}---\n\n# {memory.title}\n\n{memory.body}\n"


def write_house_rules(selection: Selection) -> Iterator[bytes]:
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


@dataclass(frozen=True)
class Format:
    write: Callable[[Selection], Iterator[bytes]]
    content_type: str
    suffix: str


FORMATS = {
    "jsonl": Format(write_jsonl, "application/jsonl; charset=utf-8", ".jsonl"),
    "markdown": Format(write_markdown, "application/zip", ".zip"),
    "csv": Format(write_csv, "text/csv; charset=utf-8", ".csv"),
    "agents": Format(write_house_rules, "text/markdown; charset=utf-8", "-house-rules.md"),
}


def export(arguments: Any, *, actor: Actor, only: QuerySet[Memory] | None = None) -> HttpResponseBase:
    actor.require(Role.VIEWER)
    reader = Reader(arguments)
    name = reader.choice("format", list(FORMATS)) or "jsonl"
    domain = reader.line("domain", 200)
    picked = None if only is None else list(only.values_list("pk", flat=True))
    selection = Selection(names.known_repo(reader.repo()), actor.domain(domain) if domain else None, picked)
    rows = (Memory.objects.all(), Ticket.objects.all())
    if selection.repo and name != "agents" and not any(selection.of(some).exists() for some in rows):
        raise Invalid(f"Nothing here is about a repository named {selection.repo}.", field="repo")
    audit.record("memories.exported", name, actor=actor)
    file_name = f"{actor.workspace.slug}-{timezone.localdate()}{FORMATS[name].suffix}"
    headers = {
        "Content-Type": FORMATS[name].content_type,
        "Content-Disposition": content_disposition_header(True, file_name) or "",
        "Cache-Control": "no-store",
    }
    pieces, start = _in_scope(FORMATS[name].write(selection), actor), b""
    for piece in pieces:
        start += piece
        if len(start) > SENT_WHOLE:
            return StreamingHttpResponse(chain([start], pieces), headers=headers)
    return HttpResponse(start, headers=headers)


def _in_scope(pieces: Iterator[bytes], actor: Actor) -> Iterator[bytes]:
    """The server asks for each piece after the view, and its scope, have ended."""
    while True:
        with scope.enter(actor):
            piece = next(pieces, None)
        if piece is None:
            return
        yield piece
