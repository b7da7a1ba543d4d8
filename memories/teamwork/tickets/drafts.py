"""What a writer sent for a ticket, checked against the limits and made safe to store."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from memories.actions import lookup
from memories.intake.drafts import NAME_LIMIT, TITLE_LIMIT
from memories.intake.reader import Reader
from memories.models import Memory
from memories.teamwork.models import Priority, Type
from memories.teamwork.tickets import finding, people
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Domain

BODY_LIMIT = 8_000
COMMENT_LIMIT = 2_000
MOST_LINKS = 20

FIELDS: dict[str, Callable[[Reader], str]] = {
    "title": lambda reader: reader.line("title", TITLE_LIMIT, required=True),
    "body": lambda reader: reader.text("body", BODY_LIMIT),
    "type": lambda reader: reader.choice("type", Type.values),
    "priority": lambda reader: reader.choice("priority", Priority.values),
    "state": finding.read_state,
    "repo": lambda reader: lookup.known_repo(reader.repo()),
}
MAY_BE_EMPTIED = ("body", "repo")


@dataclass(frozen=True)
class Draft:
    # Only the fields that were given.
    values: dict[str, str]
    assignee: people.Assignee | None
    domain: Domain | None
    comment: str
    memories: list[Memory]
    notices: list[str]

    @property
    def is_only_a_move(self) -> bool:
        return list(self.values) == ["state"] and not (self.comment or self.memories)


def read_draft(arguments: Any, *, is_new: bool, actor: Actor) -> Draft:
    reader = Reader(arguments)
    given = [name for name in FIELDS if arguments.get(name) is not None or (is_new and name == "title")]
    values = {name: value for name in given if (value := FIELDS[name](reader)) or name in MAY_BE_EMPTIED}
    assignee, domain = reader.line("assignee", people.NAME_LIMIT), reader.line("domain", NAME_LIMIT)
    draft = Draft(
        values,
        people.named(assignee, actor=actor) if assignee else None,
        actor.domain(domain) if domain else None,
        reader.text("comment", COMMENT_LIMIT),
        [_memory(reference) for reference in reader.lines("memories", MOST_LINKS, NAME_LIMIT)],
        reader.notices,
    )
    if not (draft.values or draft.assignee or draft.comment or draft.memories):
        raise Invalid(f"Give at least one of: {', '.join(FIELDS)}, assignee, comment, memories.")
    return draft


def _memory(reference: str) -> Memory:
    if memory := lookup.by_id(reference):
        return memory
    raise Invalid(f"memories has an id that names no memory: {reference}.", field="memories")
