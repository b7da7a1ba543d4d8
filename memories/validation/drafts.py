"""What a writer sent, checked against the limits and made safe to store."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from memories.models import Kind
from memories.validation.reader import Reader
from workspaces.errors import Invalid

TITLE_LIMIT = 200
BODY_LIMIT = 16_000
WHY_LIMIT = 2_000
NOTE_LIMIT = 2_000
MOST_TAGS = 20
MOST_PATHS = 50
NAME_LIMIT = 200
PATH_LIMIT = 500
COMMIT_LIMIT = 64
LINK_LIMIT = 2_000
MOST_SYMPTOMS = 5
SYMPTOM_LIMIT = 300


def read_paths(reader: Reader) -> list[str]:
    paths = reader.lines("paths", MOST_PATHS, PATH_LIMIT)
    return list(dict.fromkeys(path.replace("\\", "/").removeprefix("./") or path for path in paths))


def _tags(reader: Reader) -> list[str]:
    return reader.lines("tags", MOST_TAGS, NAME_LIMIT)


def _body(reader: Reader) -> str:
    """Symptoms become its last section, so they are read, edited and exported with it."""
    body = reader.text("body", BODY_LIMIT, required=True)
    listed = "".join(f"\n- {one}" for one in reader.lines("symptoms", MOST_SYMPTOMS, SYMPTOM_LIMIT))
    whole = f"{body.rstrip()}\n\nSymptoms:{listed}" if listed else body
    if listed and len(whole) > BODY_LIMIT:
        raise Invalid(f"body and symptoms may have {BODY_LIMIT:,} characters together.", field="symptoms")
    return whole


FIELDS: dict[str, Callable[[Reader], Any]] = {
    "title": lambda reader: reader.line("title", TITLE_LIMIT, required=True),
    "body": _body,
    "why": lambda reader: reader.text("why", WHY_LIMIT),
    "kind": lambda reader: reader.choice("kind", Kind.values) or Kind.FACT.value,
    "repo": Reader.repo,
    "paths": read_paths,
    "tags": _tags,
    "topic": lambda reader: reader.line("topic", NAME_LIMIT).lower(),
    "expires_on": lambda reader: reader.day("expires_on"),
}


@dataclass(frozen=True)
class Draft:
    # Only the fields that were given, so that a revision can keep the others.
    content: dict[str, Any]
    source: dict[str, str]
    domain: str
    supersedes: str
    notices: list[str]


@dataclass(frozen=True)
class Changes:
    content: dict[str, Any]
    notices: list[str]


def read_draft(arguments: Any) -> Draft:
    reader = Reader(arguments)
    # A reason belongs to the text that it came with, so an omitted one is an empty one.
    given = [name for name in FIELDS if name in ("title", "body", "why") or arguments.get(name)]
    return Draft(
        content={name: FIELDS[name](reader) for name in given},
        source={
            "branch": reader.line("branch", NAME_LIMIT),
            "commit": reader.line("commit", COMMIT_LIMIT),
            "evidence_url": _link(reader.line("evidence_url", LINK_LIMIT)),
            "source": reader.line("source", PATH_LIMIT),
        },
        domain=reader.line("domain", NAME_LIMIT),
        supersedes=reader.line("supersedes", NAME_LIMIT),
        notices=reader.notices,
    )


def read_changes(arguments: Any) -> Changes:
    reader = Reader(arguments)
    content = {name: read(reader) for name, read in FIELDS.items() if name in arguments}
    if not content:
        raise Invalid(f"Give at least one of: {', '.join(FIELDS)}.")
    return Changes(content, reader.notices)


def _link(url: str) -> str:
    if url and not url.startswith(("https://", "http://")):
        raise Invalid("evidence_url must start with https:// or http://.", field="evidence_url")
    return url
