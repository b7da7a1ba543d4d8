"""Which files hold notes, and which others they import. The server chooses within a zip by the same rules."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

IMPORT_MEGABYTES = 100
MOST_FILES = 10_000
# In a zip, it says what the client knows beyond the files themselves.
MANIFEST = ".teamlore-import.json"
BEGIN, END = "<!-- teamlore:begin -->", "<!-- teamlore:end -->"
GENERATED = re.compile(rf"^{BEGIN}(?:(?!^{BEGIN}).)*?^{END}", re.DOTALL | re.MULTILINE)

AGENTS = "Agent instructions"
PLACES = {
    AGENTS: r"(?:AGENTS?|CLAUDE|GEMINI)(?:\.override)?\.md",
    "Claude Code rules": r"\.claude/rules/.+\.md",
    "Claude Code memory": r"\.claude/(?:.+/)?(?:agent-)?memory/.+\.md",
    "Cursor rules": r"\.cursorrules|[^/]+\.(?i:mdc)|\.cursor/rules/.+\.md",
    "Copilot instructions": r"copilot-instructions\.md|[^/]+\.instructions\.md",
    "Windsurf rules": r"\.windsurfrules|\.windsurf/rules/.+\.md|global_rules\.md",
    "Cline rules": r"\.clinerules(?:/.+\.md)?",
    "Cline memory bank": r"memory-bank/.+\.md",
    "Decision record": r"(?i:(?:adrs?|decision(?:-record)?s)/(?:.+/)?(?:adr.?)?\d[^/]*(?<!template)\.md)",
    "MCP memory graph": r"memory\.jsonl|\.[^/]+/memory\.json|\.aim/[^/]+\.jsonl",
}
ANY_NOTES = re.compile(r"\.(?:md|markdown|csv|tsv|json|jsonl|ndjson)$", re.IGNORECASE)
# With a language or a licence's name at most. A note may well be named changelog-entries.md.
PAPERWORK = re.compile(
    r"(?:^|/)(?:README|CHANGELOG|LICEN[CS]E|CODE_OF_CONDUCT)(?:(?:[-_][a-z]{2}){1,2}|-MIT|-APACHE)?\.[^/]*$",
    re.IGNORECASE,
)
OTHERS_FOLDERS = {".git", "node_modules", ".venv", "venv", "site-packages", "vendor", "__MACOSX", ".obsidian"}
PROJECT_SIGNS = {".git", ".gitignore", "package.json", "pyproject.toml", "go.mod", "Cargo.toml", "pom.xml"}
CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s`])+)")
# A mention of source code or of a key file is not a note, and must not leave the machine.
IMPORTABLE = re.compile(r"\.(?:md|mdc|markdown|txt)$|(?:^|/)(?:README|\.\w+rules)$", re.IGNORECASE)
MOST_HOPS = 5
# The server reads no Markdown that is longer than this.
SEARCHED = 4 * 2**20


def format_of(path: str) -> str:
    """What a file is by its name and place, if it is one that an agent's tool keeps."""
    return next((name for name, place in PLACES.items() if re.search(rf"(?:^|/)(?:{place})$", path)), "")


def choose(paths: Iterable[str], *, is_project: bool) -> list[str]:
    """Among a project's files only the known ones are notes. In any other folder, all that could be."""
    own = sorted(path for path in paths if OTHERS_FOLDERS.isdisjoint(path.split("/")))
    return [
        path
        for path in own
        if format_of(path) or (not is_project and ANY_NOTES.search(path) and not PAPERWORK.search(path))
    ]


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


def _imports(path: str, data: bytes) -> list[str]:
    if not IMPORTABLE.search(path):
        return []
    text = CODE.sub("", data[:SEARCHED].decode(json.detect_encoding(data), "replace"))
    names = (name.replace("\\ ", " ").replace("\\", "/").rstrip(".,;:)") for name in IMPORT.findall(text))
    inside = (name for name in names if IMPORTABLE.search(name) and not re.match(r"[~/]|\w+:", name))
    targets = (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in inside)
    return [target for target in targets if not target.startswith("../")]
