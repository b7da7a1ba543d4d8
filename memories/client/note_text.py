"""The part of a Markdown file that people wrote for agents: without comments, and what tools put into it."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterable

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


def written_part(text: str) -> tuple[str, list[str]]:
    """The text, and what has been taken out of it."""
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
