"""Everything that the actor may read, as a file that is written while it is sent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from memories.actions import lookup
from memories.intake.reader import Reader
from memories.models import Memory
from memories.teamwork.models.tickets import Ticket
from memories.transfer.formats import folder, house_rules, jsonl, table
from memories.transfer.formats.selection import Selection
from workspaces import scope
from workspaces.actions import audit
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Role

# An export up to this size is sent with its length, or else as an error that can still be explained.
SENT_WHOLE = 2**18


@dataclass(frozen=True)
class Format:
    write: Callable[[Selection], Iterator[bytes]]
    content_type: str
    suffix: str


FORMATS = {
    "jsonl": Format(jsonl.write, "application/jsonl; charset=utf-8", ".jsonl"),
    "markdown": Format(folder.write, "application/zip", ".zip"),
    "csv": Format(table.write, "text/csv; charset=utf-8", ".csv"),
    "agents": Format(house_rules.write, "text/markdown; charset=utf-8", "-house-rules.md"),
}


def export(arguments: Any, *, actor: Actor) -> HttpResponseBase:
    actor.require(Role.VIEWER)
    reader = Reader(arguments)
    name = reader.choice("format", list(FORMATS)) or "jsonl"
    domain = reader.line("domain", 200)
    selection = Selection(lookup.known_repo(reader.repo()), actor.domain(domain) if domain else None)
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
