"""Which files hold notes, and which part of each people wrote. The server uses this too."""

from __future__ import annotations

import json
import posixpath
import re
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Iterator

BEGIN, END = "<!-- teamlore:begin -->", "<!-- teamlore:end -->"
OUR_SECTION = re.compile(rf"^{BEGIN}(?:(?!^{BEGIN}).)*?^{END}", re.DOTALL | re.MULTILINE)

MARGIN = r"^[ \t>]*(?:[-*+] |\d{1,3}[.)] )?"
FENCE = MARGIN + r"(?P<fence>`{3,20}(?![^\n]*`)|~{3,20})"
CODE = (
    rf"{FENCE}.*?(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|(?<=\n\n)(?:(?: {4}|\t)(?![ \t]*(?:```|~~~|[-*+] |\d+\. ))[^\n]*\n?)+"
    r"|``[^\n]{1,500}?``|`[^`\n]*`"
)
TAGS = (
    r"[\w-]{1,40}-mem-context|claude-mem-[\w-]{1,40}|laravel-boost-guidelines|skills_system|auto-?generated"
)
# Code comes first, so that an example of a comment stays an example.
PARTS = re.compile(
    rf"(?P<code>{CODE})|<!--(?P<comment>.*?)(?P<closed>-->|\Z)"
    rf"|^[ \t]*<(?P<tag>{TAGS})(?: [^>\n]*)?>.*?(?:</(?P=tag)>|\Z)",
    re.DOTALL | re.MULTILINE,
)
# A pair of markers alone proves nothing: some tools put them around what people add.
TOOLS = re.compile(
    r"\b(?:beads|nx|gitnexus|openspec|speckit|next(?:js)?-agents?|backlog\.md|byterover|usage-rules|vite plus"
    r"|convex-ai|trigger\.dev|om[cx]|bmad|mulch|doctoc|toc|all-contributors|tf docs)\b"
    r"|generated|\bauto-?managed|managed by|do not (?:edit|modify)",
    re.IGNORECASE,
)
OPENS, CLOSES = re.compile(r"\b(?:begin|start)\b", re.IGNORECASE), re.compile(r"\bend\b|^\s*/", re.IGNORECASE)
LONGEST_MARKER = 200
MOST_BLOCKS_INSIDE = 20
# Claude Code's /init starts each file with it, and copies for other tools change the name.
PREAMBLE = re.compile(
    r"^This file provides guidance to [^\n]{1,80} when working (?:with code )?in this repository\.[ \t]*$",
    re.MULTILINE,
)

IMPORT_MEGABYTES = 100
MOST_FILES = 10_000
# In a zip, it says what the client knows beyond the files themselves.
MANIFEST = ".teamlore-import.json"

# In an import, a commit is a file of this name and its id. So is each thing that `lore harvest` has read.
COMMIT, HARVEST = "commit:", "harvest:"
# Among the folders that were imported, the top of a checkout.
TOP = "."
OF_A_COMMIT = rf"^{COMMIT}[0-9a-f]{{12}}$"

AGENTS, DECISION = "Agent instructions", "Decision record"
PLACES = {
    AGENTS: r"(?:AGENTS?|CLAUDE|GEMINI|QWEN|WARP)(?:\.override)?\.md",
    "Claude Code rules": r"\.claude/rules/.+\.md",
    "Claude Code memory": r"\.claude/(?:.+/)?(?:agent-)?memory/.+\.md",
    "Cursor rules": r"\.cursorrules|[^/]+\.(?i:mdc)|\.cursor/rules/.+\.md",
    "Copilot instructions": r"copilot-instructions\.md|[^/]+\.instructions\.md",
    "Windsurf rules": r"\.windsurfrules|\.windsurf/rules/.+\.md|global_rules\.md",
    "Cline rules": r"\.clinerules(?:/.+\.md)?",
    "Agent rules": r"\.(?:roo|continue|amazonq|augment|trae|agents?|kilocode)/rules(?:-[\w-]+)?/.+\.md"
    r"|\.kiro/steering/.+\.md|\.junie/guidelines\.md|\.roorules|\.goosehints",
    "Serena memory": r"\.serena/memories/.+\.md",
    "Cline memory bank": r"memory-bank/.+\.md",
    DECISION: r"(?i:(?:adrs?|decision(?:-record)?s)/(?:.+/)?(?:adr.?)?\d[^/]*(?<!template)\.md)",
    "MCP memory graph": r"memory\.jsonl|\.[^/]+/memory\.json|\.aim/[^/]+\.jsonl",
}
ANY_NOTES = re.compile(r"\.(?:md|markdown|csv|tsv|json|jsonl|ndjson)$", re.IGNORECASE)
# With a language or a licence's name at most. A note may well be named changelog-entries.md.
PAPERWORK = re.compile(
    r"(?:^|/)(?:README|CHANGELOG|LICEN[CS]E|CODE_OF_CONDUCT)(?:(?:[-_][a-z]{2}){1,2}|-MIT|-APACHE)?\.[^/]*$",
    re.IGNORECASE,
)
OTHERS_FOLDERS = {".git", "node_modules", ".venv", "venv", "site-packages", "vendor", "__MACOSX", ".obsidian"}
PROJECT_SIGNS = {
    *("package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "Gemfile", "composer.json", "mix.exs", "CMakeLists.txt", "Package.swift"),
}
SOURCE_CODE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|cs|swift|dart|exs?|c|cc|cpp|h|lua|tf)$"
)
# JSON among a project's files is nearly always settings or data.
DOCUMENTS = re.compile(
    r"\.(?:md|mdx|markdown|txt|rst|adoc|org|csv|tsv|jsonl|ndjson|pdf|docx?|xlsx?|od[ts]|zip|gz)$", re.I
)
MOST_NAMED = 10
IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s`])+)")
# A mention of source code or of a key file is not a note, and must not leave the machine.
IMPORTABLE = re.compile(r"\.(?:md|mdc|markdown|txt)$|(?:^|/)(?:README|\.\w+rules)$", re.IGNORECASE)
MOST_HOPS = 5
# The server reads no Markdown that is longer than this.
SEARCHED = 4 * 2**20


def written_part(text: str) -> tuple[str, list[str]]:
    """A Markdown file without its comments and what tools put into it, and what has been taken out."""
    left_out = ["the section that Teamlore generated"] if OUR_SECTION.search(text) else []
    text = OUR_SECTION.sub("", text)
    parts = [part for part in PARTS.finditer(text) if part["tag"] or part["closed"]]
    ends = [place for place, part in enumerate(parts) if CLOSES.search(_words(part))]
    kept, position = [], 0
    for place, part in enumerate(parts):
        if part.start() < position:
            continue
        first_end = bisect(ends, place)
        closers = (parts[end] for end in ends[first_end : first_end + MOST_BLOCKS_INSIDE])
        last = _end_of_block(text, parts[place : place + 2], closers)
        if last or part["tag"]:
            left_out.append(
                f"the generated block “{' '.join((part['tag'] or part['comment']).split())[:60]}”"
            )
        else:
            left_out.append("its HTML comments")
        start, end = _with_its_lines(text, part.start(), (last or part).end())
        kept.append(text[position : max(start, position)])
        position = end
    text, preambles = PREAMBLE.subn("", "".join([*kept, text[position:]]))
    return text, list(dict.fromkeys(left_out + ["the line that says which tool reads it"] * preambles))


def without_code(text: str) -> str:
    return PARTS.sub(lambda part: " " if part["code"] else part[0], text)


def _end_of_block(
    text: str, parts: list[re.Match[str]], ends: Iterable[re.Match[str]]
) -> re.Match[str] | None:
    """The marker that closes the first of two comments, if a tool keeps what is between them."""
    marker = _words(parts[0])
    if not OPENS.search(marker):
        return None
    is_beside = parts[1:] and not text[parts[0].end() : parts[1].start()].strip()
    if not (TOOLS.search(marker) or (is_beside and TOOLS.search(_words(parts[1])))):
        return None
    name = re.findall(r"\w+", OPENS.sub("", marker).lower())[:1]
    return next((part for part in ends if set(name) <= set(re.findall(r"\w+", _words(part).lower()))), None)


def _words(part: re.Match[str]) -> str:
    return (part["comment"] or "")[:LONGEST_MARKER].replace("_", " ")


def _with_its_lines(text: str, start: int, end: int) -> tuple[int, int]:
    """One that stands alone takes its line along, so that it does not cut a list or a table in two."""
    before = text[max(start - 100, 0) : start]
    margin = start - len(before) + len(before.rstrip(" \t"))
    if margin and text[margin - 1] != "\n":
        return margin, end
    rest = re.match(r"[ \t]*(?:\n|\Z)", text[end : end + 100])
    return (margin, end + rest.end()) if rest else (start, end)


def format_of(path: str) -> str:
    """What a file is by its name and place, if it is one that an agent's tool keeps."""
    path = re.sub(r"\.MD$", ".md", path)
    return next((name for name, place in PLACES.items() if re.search(rf"(?:^|/)(?:{place})$", path)), "")


def is_commit(path: str) -> bool:
    return bool(re.match(OF_A_COMMIT, path))


def is_rules(label: str) -> bool:
    return label.endswith(("rules", "instructions"))


def own(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if OTHERS_FOLDERS.isdisjoint(path.split("/")))


def is_project(paths: Collection[str]) -> bool:
    """Whether a folder with these files is code. Runbooks may be kept in git too, and have a script."""
    files = own(paths)
    code, notes = (sum(bool(kind.search(path)) for path in files) for kind in (SOURCE_CODE, ANY_NOTES))
    return not PROJECT_SIGNS.isdisjoint(files) or (code > notes and ".gitignore" in files)


def left_out(paths: Iterable[str], read: Collection[str]) -> list[str]:
    """The documents among the others. What has the name of a folder of rules is a link to one."""
    others = (path for path in own(paths) if path not in read)
    return [path for path in others if DOCUMENTS.search(path) or format_of(path) or _is_rule_folder(path)]


def _is_rule_folder(path: str) -> bool:
    return bool(format_of(f"{path}/0.md")) and not format_of(f"{posixpath.dirname(path)}/0.md")


def say_left_out(paths: list[str], count: int = 0) -> str:
    more = max(count, len(paths)) - MOST_NAMED
    names = ", ".join(paths[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
    return f"Not read: {names}. To import one of them, give it by itself." if paths else ""


def choose(paths: Iterable[str], *, is_project: bool) -> list[str]:
    """Among a project's files only the known ones are notes. In any other folder, all that could be."""
    return [
        path
        for path in own(paths)
        if format_of(path) or (not is_project and ANY_NOTES.search(path) and not PAPERWORK.search(path))
    ]


def behind_links(targets: dict[str, str], paths: Iterable[str]) -> dict[str, str]:
    """The files that a tool finds in a linked folder, from their names there to their own."""
    files = list(paths)
    found = (
        (link + path[len(target) :], path)
        for link, target in targets.items()
        for path in files
        if path.startswith(f"{target}/")
    )
    return {alias: path for alias, path in found if format_of(alias)}


def may_be_linked(path: str) -> bool:
    return bool(IMPORTABLE.search(path) or format_of(path))


def with_imports(paths: list[str], read: Callable[[str], bytes | None]) -> Iterator[tuple[str, bytes]]:
    """Each file once, then those that they import. `read` answers None for what may not or cannot be read."""
    seen = set(paths)
    for _ in range(MOST_HOPS + 1):
        imported = []
        for path in paths:
            data = read(path)
            if data is not None:
                yield path, data
                imported += _imports(path, data)
        paths = [path for path in dict.fromkeys(imported) if path not in seen]
        seen.update(paths)


def imported_names(text: str) -> list[str]:
    """What a file's `@` mentions name, outside its code, comments and generated blocks."""
    names = IMPORT.findall(without_code(written_part(text)[0]))
    return [name.replace("\\ ", " ").replace("\\", "/").rstrip(".,;:)") for name in names]


def target_of(path: str, name: str) -> str:
    """Nothing for an import that is not followed."""
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
    is_outside = re.match(r"[~/]|\w+:", name) or target.startswith("../")
    return target if IMPORTABLE.search(name) and not is_outside else ""


def _imports(path: str, data: bytes) -> list[str]:
    if not IMPORTABLE.search(path):
        return []
    text = data[:SEARCHED].decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")
    return [target for name in imported_names(text) if (target := target_of(path, name))]
