"""Markdown: instructions for agents, rule files, memory banks and notes."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memories.client.notes import files
from memories.models import Kind
from memories.transfer.readers import decisions, front_matter, json_files, records
from memories.transfer.readers.notes import Hollow, Note, Reading, Source
from memories.transfer.readers.sections import (
    OPENING,
    WALL,
    Block,
    Piece,
    Section,
    blocks_of,
    from_name,
    joined,
    loses_words,
    outline,
    parts_of,
    plain,
    size,
    split,
    subject_of,
)
from memories.validation.drafts import FIELDS, MOST_PATHS, MOST_TAGS, WHY_LIMIT

SAYING = ("description", "message", "rule", "text")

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
LINK_LINE = re.compile(
    r"\s{0,12}(?:[-*+|]|\d+\.)? ?(?:[\w *]{1,40}[:*] ?)?[*`]{0,3}"
    r"(?:\[[^\]]{1,200}\][(\[][^)\]]{0,500}[)\]]|<?https?://\S+|@?[\w./-]{1,200}\.mdc?\b)"
)
WORD = re.compile(r"\w")
SHORT = 400
IN_TOOL_FOLDER = re.compile(
    r"(?:^|/)\.(?:cursor|claude|windsurf|github|gemini|codex|clinerules|kiro|junie|roo|kilocode|continue"
    r"|amazonq|augment|trae|agents?)/"
)
# Unlike a person's handle or a package's name.
FILE_NAME = re.compile(r"[\w~.][^@]*\.[a-zA-Z]{1,8}|~?/.+|README")


def as_markdown(rules: Any) -> str:
    """For a rule file that is written in JSON."""
    while isinstance(rules, dict) and len(rules) == 1 and isinstance(next(iter(rules.values())), dict | list):
        [rules] = rules.values()
    if isinstance(rules, list) and all(isinstance(rule, dict) and rule.get("name") for rule in rules):
        return "\n".join(map(_named_rule, rules))
    if not isinstance(rules, dict):
        return "\n".join(_lines(rules, ""))
    flat = {name: value for name, value in rules.items() if not isinstance(value, dict | list)}
    sections = (
        f"\n## {from_name(name)}\n\n" + "\n".join(_lines(value, ""))
        for name, value in rules.items()
        if name not in flat
    )
    return "\n".join([*_lines(flat, ""), *sections])


def _named_rule(rule: dict[str, Any]) -> str:
    rest = dict(rule)
    name = " ".join(str(rest.pop("name")).split())
    saying = next((rest.pop(key) for key in SAYING if isinstance(rest.get(key), str)), "")
    return "\n".join([f"## {name}\n", f"{saying}\n", *_lines(rest, ""), ""])


def _lines(value: Any, indent: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _rule(item, indent) if isinstance(item, dict) else _lines(item, indent)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if isinstance(inner, dict | list):
                yield f"{indent}- {from_name(name)}:"
                yield from _lines(inner, f"{indent}  ")
            elif (name, inner) != ("enabled", True):
                shown = f"`{inner}`" if name == "pattern" else inner
                yield _item(inner if name in SAYING else f"{from_name(name)}: {shown}", indent)
    else:
        yield _item(value, indent)


def _rule(rule: dict[str, Any], indent: str) -> Iterator[str]:
    """Its name and what it says make one line, and the rest hangs from that."""
    rest = dict(rule)
    name = f"**{rest.pop('name')}**" if isinstance(rest.get("name"), str) else ""
    saying = next((rest.pop(key) for key in SAYING if isinstance(rest.get(key), str)), "")
    if name or saying:
        yield _item(": ".join(filter(None, [name, saying])), indent)
    yield from _lines(rest, f"{indent}  " if name or saying else indent)


def _item(value: Any, indent: str) -> str:
    return f"{indent}- " + str(value).replace("\n", f"\n{indent}  ")


def read(source: Source) -> Reading:
    settings, text = front_matter.separate(source.text)
    if "teamlore" in settings:
        return Reading(json_files.MARKDOWN, [_exported(settings, text)])
    # Two blanks at a line's end are a line break. One is an editor's leftover.
    text, left_out = files.written_part(re.sub(r"(?<=\S) $", "", text, flags=re.MULTILINE))
    root = outline(text.rstrip() + "\n")
    if not front_matter.word(settings, "description"):
        _refuse_hollow(root, source, left_out)
    notices = [f"Left out: {part}." for part in left_out] + list(_imports_not_read(text, source))
    if len(_paths(settings, source)) > MOST_PATHS or len(front_matter.words(settings, "tags")) > MOST_TAGS:
        notices.append(f"Left out: all but its first {MOST_PATHS} paths and {MOST_TAGS} tags.")
    return replace(_read_outline(root, settings, source), notices=notices)


def _read_outline(root: Section, settings: dict[str, Any], source: Source) -> Reading:
    description, known_as = front_matter.word(settings, "description"), files.format_of(source.path)
    if decisions.is_record(root, source):
        decisions.require_decided(root, settings)
        return Reading(files.DECISION, decisions.read(root, settings, source))
    if known_as == files.DECISION:
        decisions.require_decided(root, settings)
        decisions.require_in_force(root, settings)
    # An agent's tool serves its own files whatever they say of themselves.
    if not known_as and (ended := records.out_of_use({name.lower(): one for name, one in settings.items()})):
        raise Hollow(f"Its front matter says that it is {ended}.")
    if "name" in settings and _claude_type(settings) in CLAUDE_KINDS:
        return Reading("Claude Code memory", list(_claude_memory(root, settings)))
    is_basic = "permalink" in settings and "title" in settings
    name = front_matter.word(settings, "title") or _name(source, description)
    if description and description != (subject_of(root.heading) or name):
        root.blocks.insert(0, Block("paragraph", f"{description}\n"))
    if is_basic and size(root.inside) <= WALL:
        pieces = parts_of(root.inside, plain(root.heading or name))
    else:
        pieces = split(root, plain(name)) or parts_of(blocks_of(description), plain(name))
    label = "basic-memory note" if is_basic else known_as or "Markdown"
    if not known_as and pieces and not (pieces := [one for one in pieces if not _is_links(one.body)]):
        raise Hollow("It is only a list of links.")
    return Reading(label, [_note(piece, settings, source, label) for piece in pieces])


def _is_links(text: str) -> bool:
    """Links with a few words to each, and hardly anything else. What they lead to is read by itself."""
    lines = [line for line in text.split("\n") if WORD.search(line) and not line.startswith("#")]
    links = [
        line for line in lines if (link := LINK_LINE.match(line)) and len(line[link.end() :].split()) <= 10
    ]
    return len(links) > 1 and sum(len(line.split()) for line in set(lines) - set(links)) < 15


def _note(piece: Piece, settings: dict[str, Any], source: Source, label: str) -> Note:
    kinds = (
        kind
        for heading in reversed(piece.headings)
        for kind, pattern in KIND_BY_HEADING.items()
        if re.search(pattern, heading.lower())
    )
    fields = {
        "title": piece.title,
        "body": piece.body,
        "kind": next(kinds, Kind.CONVENTION if files.is_rules(label) else Kind.FACT),
        "paths": _paths(settings, source)[:MOST_PATHS],
        "tags": front_matter.words(settings, "tags")[:MOST_TAGS],
    }
    return Note("\n".join(piece.headings), fields)


def _paths(settings: dict[str, Any], source: Source) -> list[str]:
    """Rules that lie in a subfolder are about that folder, and their patterns start from it."""
    patterns = front_matter.words(settings, "globs", "applyTo", "paths", "fileMatchPattern")
    folder = _folder(source)
    if not folder:
        return patterns
    relative = (pattern.removeprefix("./").removeprefix(folder) for pattern in patterns)
    paths = [folder + (one.lstrip("/") if "/" in one or one == "**" else f"**/{one}") for one in relative]
    return paths or [folder]


def _folder(source: Source) -> str:
    label = files.format_of(source.path)
    if not files.is_rules(label):
        return ""
    if found := IN_TOOL_FOLDER.search(source.path):
        folder = source.path[: found.start()]
    else:
        # A rule file anywhere else is one of a collection.
        is_placed = label == files.AGENTS or source.file.name.startswith(".")
        folder = posixpath.dirname(source.path) if is_placed else ""
    return f"{folder}/" if folder and not posixpath.basename(folder).startswith(".") else ""


def _imports_not_read(text: str, source: Source) -> Iterator[str]:
    for name in dict.fromkeys(files.imported_names(text)):
        target = files.target_of(source.path, name)
        if target and target not in source.given:
            yield f"Left out: @{name[:200]}, which is missing or not among the files given."
        elif not target and FILE_NAME.fullmatch(name[:200]) and files.format_of(source.path):
            yield f"Left out: @{name[:200]}. Only Markdown and text within the folder are followed."


def _name(source: Source, description: str) -> str:
    if 0 < len(description) <= OPENING:
        return description
    stem = source.file.name.partition(".")[0]
    return "" if stem == "copilot-instructions" else from_name(subject_of(stem))


def _claude_type(settings: dict[str, Any]) -> str:
    nested = settings.get("metadata")
    return front_matter.word((nested if isinstance(nested, dict) else {}) | settings, "type")


def _claude_memory(root: Section, settings: dict[str, Any]) -> Iterator[Note]:
    name, description = (front_matter.word(settings, field) for field in ("name", "description"))
    title = plain(from_name(name))
    blocks, why = [], ""
    for block in root.whole:
        match = WHY.search(block.text) if block.kind == "paragraph" and not why else None
        if match and len(match[1]) <= WHY_LIMIT:
            why, block = match[1].strip(), Block(block.kind, WHY.sub("", block.text, count=1))
        blocks += [block] if block.text.strip() else []
    # A name such as feedback_testing is a file's, and the description says more.
    if " " not in name and description and not loses_words(description):
        title, description = plain(description), "" if blocks else description
    blocks = blocks_of(description) + blocks or blocks_of(why)
    for place, piece in enumerate(parts_of(blocks, title)):
        fields = {"title": piece.title, "body": piece.body, "why": "" if place else why}
        yield Note(str(place), fields | {"kind": CLAUDE_KINDS[_claude_type(settings)]})


def _exported(settings: dict[str, Any], text: str) -> Note:
    heading, _, body = text.lstrip("\n").partition("\n")
    fields = {name: settings[name] for name in (*FIELDS, "domain") if name in settings}
    fields |= {"title": heading.removeprefix("# "), "body": body}
    return Note(
        front_matter.word(settings, "id"), fields, was_restricted=settings.get("restricted") == "true"
    )


def _refuse_hollow(root: Section, source: Source, left_out: list[str]) -> None:
    text = joined([block for block in root.inside if block.kind != "heading"])
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if not lines and left_out:
        raise Hollow(f"It holds only {' and '.join(left_out[:5])}.")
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
