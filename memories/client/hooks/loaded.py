"""The files that an agent reads by itself at its start. Memories imported from them need no telling."""

from __future__ import annotations

import re
from pathlib import Path

from ..checkout import Checkout, read_text
from ..note_files import imported_names

MOST_FILES = 200
FRONT_MATTER = re.compile(r"(?s)---\n(.*?)\n---")
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def files(client: str, checkout: Checkout) -> list[str]:
    found = FINDERS[client](checkout)[:MOST_FILES]
    # CLAUDE.md is often a link to AGENTS.md, as a folder of rules may be, and a memory may name either.
    names = [checkout.relative(file) for file in found]
    names += [file.relative_to(checkout.root).as_posix() for file in found]
    return sorted(set(filter(None, names)))


def _claude(checkout: Checkout) -> list[Path]:
    notes = _on_the_way(checkout, *CLAUDE_FILES) or _on_the_way(checkout, "AGENTS.md", ".claude/AGENTS.md")
    rules = [file for file in checkout.root.glob(".claude/rules/**/*.md") if not _declares(file, r"paths:")]
    return _with_imports([*notes, *rules], checkout)


def _codex(checkout: Checkout) -> list[Path]:
    choices = (_among(folder, "AGENTS.override.md", "AGENTS.md") for folder in checkout.down_to_here())
    return [found[0] for found in choices if found]


def _gemini(checkout: Checkout) -> list[Path]:
    settings = read_text(checkout.root / ".gemini/settings.json")
    chosen = re.search(r'"(?:fileName|contextFileName)"\s*:\s*(\[[^\]]*\]|"[^"]*")', settings)
    names = re.findall(r'"([\w.-]+)"', chosen[1]) if chosen else ["GEMINI.md"]
    return _with_imports(_on_the_way(checkout, *names), checkout)


def _cursor(checkout: Checkout) -> list[Path]:
    rules = checkout.root.glob(".cursor/rules/**/*.mdc")
    always = [file for file in rules if _declares(file, r"alwaysApply:\s*true")]
    return [*_among(checkout.root, ".cursorrules", "AGENTS.md", "CLAUDE.md"), *always]


def _vscode(checkout: Checkout) -> list[Path]:
    rules = checkout.root.glob(".github/instructions/**/*.instructions.md")
    always = [file for file in rules if _declares(file, r"""applyTo:\s*["']?\*\*(?:/\*)?["']?\s*$""")]
    return [*_among(checkout.root, ".github/copilot-instructions.md", "AGENTS.md", *CLAUDE_FILES), *always]


def _among(folder: Path, *names: str) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]


def _on_the_way(checkout: Checkout, *names: str) -> list[Path]:
    return [file for folder in checkout.down_to_here() for file in _among(folder, *names)]


def _declares(file: Path, setting: str) -> bool:
    front = FRONT_MATTER.match(read_text(file))
    return bool(front and re.search(f"(?m)^{setting}", front[1]))


def _with_imports(found: list[Path], checkout: Checkout) -> list[Path]:
    # The list grows while it is walked.
    for file in found:
        for name in imported_names(read_text(file)):
            inside = checkout.relative(file.parent / name)
            target = checkout.root / inside
            if inside and target not in found and len(found) < MOST_FILES and read_text(target):
                found.append(target)
    return found


FINDERS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "cursor": _cursor, "vscode": _vscode}
