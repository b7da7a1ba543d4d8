"""A memory's line of the export: how it is written, and how it is checked when it comes back."""

import re
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from memories.intake.drafts import FIELDS, NAME_LIMIT, NOTE_LIMIT, read_draft
from memories.intake.reader import Reader
from memories.models import CONTENT_FIELDS, Concern, Memory, Reaction, Reason, Revision, Status, Verdict
from memories.models.signed import Signed
from memories.transfer.marks import EMPTY
from workspaces.errors import Invalid

SIGNATURE_TEXT = ("author_name", "key_name", "client", "agent_model")
SOURCE = ("branch", "commit", "evidence_url", "source")
FLAG_STATES = ("open", "dismissed")
MOST_LINKS = 100
MOST_ENTRIES = 10_000
Record = dict[str, Any]


def record_of(
    memory: Memory, revisions: list[Revision], reactions: list[Reaction], concerns: list[Concern]
) -> Record:
    revisions = sorted(revisions, key=lambda one: (one.created_at, one.number or 0))
    places = {revision.pk: place for place, revision in enumerate(revisions)}
    flags = {
        one.reaction_id: "dismissed" if one.is_dismissed else "" if one.closed_at else "open"
        for one in concerns
    }
    asked = [one for one in concerns if not one.closed_at]
    fields = {one.proposal_id: one.data.get("fields") for one in asked}
    reactions = sorted(reactions, key=lambda one: (one.created_at, one.author_name))
    return filled(
        {"type": "memory", "id": memory.short_id, "domain": memory.domain.slug, **memory.content},
        {"status": memory.status, "superseded_by": memory.successor and memory.successor.short_id},
        {"would_replace": sorted(one.other.short_id for one in asked if one.other and _is_request(one))},
        {name: getattr(memory, name) for name in SOURCE},
        signature_of(memory),
        {name: getattr(memory, name) for name in ("written_at", "reviser_name", "evidence_from", "pinned")},
        {name: getattr(memory, name) for name in ("confirmed_at", "recheck_share")},
        {name: getattr(memory, name) for name in ("verified_at", "verifier_id", "verifier_name")},
        {"revisions": [_revision_of(one, memory, fields.get(one.pk)) for one in revisions]},
        {"reactions": [_reaction_of(one, places[one.revision_id], flags.get(one.pk)) for one in reactions]},
    )


def filled(*parts: Record) -> Record:
    """Without empty values, and fit for JSON."""
    given = {name: value for part in parts for name, value in part.items()}
    return {name: _plain(value) for name, value in given.items() if value or type(value) is int}


def signature_of(signed: Signed) -> Record:
    return {name: getattr(signed, name) for name in ("author_id", "key_id", *SIGNATURE_TEXT, "created_at")}


def _is_request(concern: Concern) -> bool:
    return concern.reason == Reason.REPLACEMENT


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else str(value) if isinstance(value, UUID) else value


def _revision_of(revision: Revision, memory: Memory, proposed: list[str] | None) -> Record:
    """With only the fields in which it differs from the memory."""
    differing = {name: _plain(one) for name, one in revision.content.items() if one != getattr(memory, name)}
    head = {"number": revision.number, "state": revision.state, "proposes": proposed}
    return filled(head, signature_of(revision)) | differing


def _reaction_of(reaction: Reaction, place: int, flag: str | None) -> Record:
    said = {"verdict": reaction.verdict, "note": reaction.note, "revision": place, "flag": flag}
    return filled(said, {"is_withdrawn": reaction.is_withdrawn}, signature_of(reaction))


class Checker(Reader):
    """An export can be edited, so it gets the limits and the redaction of any other input."""

    def short_id(self, field: str) -> str:
        found = self.line(field, 12)
        if found and not re.fullmatch(r"[a-z0-9]{4,12}", found):
            raise Invalid(f"{field} is not a memory's id.")
        return found

    def moment(self, field: str, *, required: bool = False) -> str | None:
        value = self.line(field, 40, required=required)
        try:
            moment = datetime.fromisoformat(value) if value else None
        except ValueError:
            moment = datetime.min.replace(tzinfo=UTC)
        if moment and not (moment.tzinfo and 1970 <= moment.year < 3000):
            raise Invalid(f"{field} must be a time with an offset, such as 2030-01-31T09:00:00+00:00.")
        return moment.isoformat() if moment else None

    def uuid(self, field: str) -> str | None:
        try:
            return str(UUID(str(self.arguments[field]))) if self.arguments.get(field) else None
        except ValueError:
            raise Invalid(f"{field} must be a UUID.") from None

    def flag(self, field: str) -> bool:
        return self.arguments.get(field) is True

    def entries(self, field: str) -> list["Checker"]:
        entries = self.arguments.get(field) or []
        if not isinstance(entries, list) or len(entries) > MOST_ENTRIES:
            raise Invalid(f"{field} must be a list of at most {MOST_ENTRIES:,}.")
        return [Checker(entry) for entry in entries]

    def signature(self) -> Record:
        names = {name: self.line(name, 300) for name in SIGNATURE_TEXT}
        ids = {name: self.uuid(name) for name in ("author_id", "key_id")}
        return names | ids | {"created_at": self.moment("created_at", required=True)}


def checked(record: Record) -> tuple[Record, list[str]]:
    """The fields of the memory and of its rows, and notices of what was redacted."""
    reader, draft = Checker(record), read_draft(record)
    content = {name: _plain(value) for name, value in (EMPTY | draft.content).items()}
    revisions = [_checked_revision(one, content) for one in reader.entries("revisions")]
    current = [one for one in revisions if one["state"] == Revision.State.CURRENT]
    numbers = [one["number"] for one in revisions if one["number"]]
    if len(current) != 1 or not current[0]["number"] or len(set(numbers)) < len(numbers):
        raise Invalid("revisions must have one that is current, and no number twice.")
    current[0].update(content)
    share = record.get("recheck_share")
    memory = {
        **content,
        **draft.source,
        **reader.signature(),
        "status": reader.choice("status", Status.values, required=True),
        "version": current[0]["number"],
        "evidence_from": reader.count("evidence_from") or 1,
        "pinned": reader.flag("pinned"),
        "recheck_share": share if isinstance(share, int | float) and 0 < share <= 1 else 1,
        "verifier_id": reader.uuid("verifier_id"),
        "verified_at": reader.moment("verified_at"),
        **{name: reader.moment(name, required=True) for name in ("written_at", "confirmed_at")},
        **{name: reader.line(name, 300) for name in ("reviser_name", "verifier_name")},
    }
    return {
        "id": reader.short_id("id"),
        "domain": reader.line("domain", NAME_LIMIT, required=True),
        "memory": memory,
        "revisions": revisions,
        "reactions": [_checked_reaction(one, len(revisions)) for one in reader.entries("reactions")],
        "superseded_by": reader.short_id("superseded_by"),
        "would_replace": reader.lines("would_replace", MOST_LINKS, 12),
    }, draft.notices


def _checked_revision(reader: Checker, content: Record) -> Record:
    own = {name: _plain(read(reader)) for name, read in FIELDS.items() if name in reader.arguments}
    proposes = [name for name in reader.lines("proposes", 20, 20) if name in CONTENT_FIELDS]
    state = reader.choice("state", Revision.State.values, required=True)
    head = {"number": reader.count("number"), "state": state, "proposes": proposes}
    return content | own | reader.signature() | head


def _checked_reaction(reader: Checker, revisions: int) -> Record:
    place = reader.arguments.get("revision")
    if not isinstance(place, int) or not 0 <= place < revisions:
        raise Invalid("A reaction's revision must be a place in the list of revisions, from 0.")
    return reader.signature() | {
        "verdict": reader.choice("verdict", Verdict.values, required=True),
        "note": reader.text("note", NOTE_LIMIT),
        "is_withdrawn": reader.flag("is_withdrawn"),
        "revision": place,
        "flag": reader.choice("flag", FLAG_STATES),
    }


def typed(fields: Record) -> Record:
    """Checked fields, as their model takes them."""
    values = {name: value for name, value in fields.items() if name not in ("proposes", "flag")}
    for name, value in values.items():
        if value and name.endswith("_at"):
            values[name] = datetime.fromisoformat(value)
        elif value and name.endswith("_on"):
            values[name] = date.fromisoformat(value)
    return values
