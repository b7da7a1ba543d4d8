"""Markdown: instructions for agents, rule files, memory banks, and notes of one thought each."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from memories.client import note_files
from memories.intake.drafts import FIELDS, MOST_PATHS, MOST_TAGS, WHY_LIMIT
from memories.models import Kind
from memories.transfer.reading import decisions, exports, front_matter, titles
from memories.transfer.reading.notes import Hollow, Note, Reading, Source
from memories.transfer.reading.outline import Block, Section, blocks_of, joined, outline, size
from memories.transfer.reading.packing import WALL
from memories.transfer.reading.splitting import Piece, parts_of, split

CLAUDE_KINDS = {"feedback": Kind.CONVENTION, "user": Kind.FACT, "project": Kind.FACT, "reference": Kind.FACT}
KIND_BY_HEADING = {
    Kind.GOTCHA: r"gotcha|pitfall|troubleshoot|known (?:issue|problem)|caveat|common (?:issue|mistake|error)",
    Kind.DECISION: r"\bdecisions?\b",
    Kind.CONVENTION: r"convention|guideline|\brules?\b|\bstyle|standard|practices|polic(?:y|ies)",
    Kind.FACT: r"overview|architecture|(?:project|repo\w*) (?:structure|layout|map)|tech stack|概要|概述",
}
WHY = re.compile(r"^\*\*Why(?::\*\*|\*\*:)(.*(?:\n(?!\*\*|```|~~~).+)*)\n?", re.MULTILINE)
INDEX_LINE = re.compile(r"[-*] \[[^\]]*\]\(([^)]+\.md)\).*")
POINTS_AWAY = re.compile(
    r"\b(?:refer to|see|follow|read)\b.*(?:(?:AGENTS|CLAUDE)\.md|that file)", re.IGNORECASE
)
PLACEHOLDER = re.compile(r"[_*\[].{0,200}\b(?:will be|to be) (?:documented|added|filled)\b.{0,40}[_*\]]")
SHORT = 400


def read(source: Source) -> Reading:
    settings, text = front_matter.separate(source.text)
    if "teamlore" in settings:
        return Reading(exports.MARKDOWN, [_exported(settings, text)])
    text = note_files.GENERATED.sub("", text)
    root = outline(text)
    description = front_matter.word(settings, "description")
    if not description:
        _refuse_hollow(root, source)
    if decisions.is_record(root, source):
        return Reading("Decision record", decisions.read(root, settings, source))
    if "name" in settings and _claude_type(settings) in CLAUDE_KINDS:
        return Reading("Claude Code memory", list(_claude_memory(root, settings)))
    is_basic = "permalink" in settings and "title" in settings
    name = front_matter.word(settings, "title") or _name(source, description)
    if description and description != (titles.subject(root.heading) or name):
        root.blocks.insert(0, Block("paragraph", f"{description}\n"))
    if is_basic and size(root.inside) <= WALL:
        pieces = parts_of(root.inside, titles.plain(root.heading or name))
    else:
        pieces = split(root, titles.plain(name)) or parts_of(blocks_of(description), titles.plain(name))
    label = "basic-memory note" if is_basic else note_files.format_of(source.path) or "Markdown"
    return Reading(label, [_note(piece, settings, source, label) for piece in pieces])


def _note(piece: Piece, settings: dict[str, Any], source: Source, label: str) -> Note:
    is_rules = label.endswith(("rules", "instructions"))
    kinds = (
        kind
        for heading in reversed(piece.headings)
        for kind, pattern in KIND_BY_HEADING.items()
        if re.search(pattern, heading.lower())
    )
    lesson = {
        "title": piece.title,
        "body": piece.body,
        "kind": next(kinds, Kind.CONVENTION if is_rules else Kind.FACT),
        "paths": (front_matter.words(settings, "globs", "applyTo", "paths") or _folder(source))[:MOST_PATHS],
        "tags": front_matter.words(settings, "tags")[:MOST_TAGS],
    }
    return Note("\n".join(piece.headings), lesson)


def _folder(source: Source) -> list[str]:
    """An AGENTS.md in a subfolder is about that folder."""
    parts = source.file.parent.parts
    is_scoped = note_files.format_of(source.path) == note_files.AGENTS and parts and parts[-1][0] != "."
    return [f"{source.file.parent}/"] if is_scoped else []


def _name(source: Source, description: str) -> str:
    if 0 < len(description) <= titles.OPENING:
        return description
    stem = source.file.name.partition(".")[0]
    return "" if stem == "copilot-instructions" else titles.from_name(titles.subject(stem))


def _claude_type(settings: dict[str, Any]) -> str:
    nested = settings.get("metadata")
    return front_matter.word((nested if isinstance(nested, dict) else {}) | settings, "type")


def _claude_memory(root: Section, settings: dict[str, Any]) -> Iterator[Note]:
    name, description = (front_matter.word(settings, field) for field in ("name", "description"))
    title = titles.plain(titles.from_name(name))
    blocks, why = [], ""
    for block in root.whole:
        match = WHY.search(block.text) if block.kind == "paragraph" and not why else None
        if match and len(match[1]) <= WHY_LIMIT:
            why, block = match[1].strip(), Block(block.kind, WHY.sub("", block.text, count=1))
        blocks += [block] if block.text.strip() else []
    # A name such as feedback_testing is a file's, and the description says more.
    if " " not in name and description and not titles.loses_words(description):
        title, description = titles.plain(description), "" if blocks else description
    blocks = blocks_of(description) + blocks or blocks_of(why)
    for place, piece in enumerate(parts_of(blocks, title)):
        lesson = {"title": piece.title, "body": piece.body, "why": "" if place else why}
        yield Note(str(place), lesson | {"kind": CLAUDE_KINDS[_claude_type(settings)]})


def _exported(settings: dict[str, Any], text: str) -> Note:
    heading, _, body = text.lstrip("\n").partition("\n")
    lesson = {name: settings[name] for name in (*FIELDS, "domain") if name in settings}
    return Note(
        front_matter.word(settings, "id"), lesson | {"title": heading.removeprefix("# "), "body": body}
    )


def _refuse_hollow(root: Section, source: Source) -> None:
    text = joined([block for block in root.inside if block.kind != "heading"])
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if not lines and note_files.GENERATED.search(source.text):
        raise Hollow("It holds only the section that Teamlore generated.")
    if not lines:
        raise Hollow("It has headings and no text." if root.whole else "It is empty.")
    if all(word.startswith("@") for word in text.split()):
        raise Hollow(f"It only imports {_targets([word[1:] for word in text.split()], source)}.")
    if source.file.name == "MEMORY.md" and all(links := [INDEX_LINE.fullmatch(line) for line in lines]):
        raise Hollow(f"It is only an index of {_targets([link[1] for link in links if link], source)}.")
    if len(text) < SHORT and all(map(POINTS_AWAY.search, re.split(r"(?<=[.;!])\s+|\n", text))):
        raise Hollow("It only points to another file of instructions.")
    if len(lines) == 1 and PLACEHOLDER.fullmatch(lines[0]):
        raise Hollow("It is a template that has not been filled in.")


def _targets(names: list[str], source: Source) -> str:
    missing = sum(posixpath.normpath(source.file.parent / name) not in source.given for name in names)
    if len(names) == 1:
        return f"{names[0][:200]}, which {'is not among the files given' if missing else 'is read by itself'}"
    rest = f"{missing} of which are not among those given" if missing else "which are read by themselves"
    return f"{len(names)} other files, {rest}"
