"""Splits Markdown by meaning: into pieces that are neither crumbs nor walls, with nothing left out.

A main section is a piece of its own, whatever its neighbours are, so that an edit changes one piece only.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memories.transfer.reading import titles
from memories.transfer.reading.outline import Block, Section, joined, size, trimmed
from memories.transfer.reading.packing import WALL, label_of, pack

# A section up to this size keeps its subsections.
ONE_THOUGHT = 1_500
CRUMB = 200
# Says nothing by itself: a line of a table of contents, an @ import, a comment, or a blank to fill in.
SIGNPOST = re.compile(
    r"(?:(?:[-*+]|\d+\.) ++)?(?:\[[^\]]*\](?:\(#[^)]*\))?|@\S+|<!--.*-->|\W*(?:TB[CD]|TODO|N/A|None)\W*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Piece:
    headings: tuple[str, ...]
    title: str
    body: str


@dataclass
class _Group:
    # The sections from below the root down to its own.
    trail: list[Section]
    blocks: list[Block]


def split(root: Section, name: str = "") -> list[Piece]:
    """`name` says what the file is about, where its own heading does not."""
    subject = titles.subject(root.heading) or name
    lead = [root.head] if root.head and titles.loses_words(root.heading) else []
    shown: set[str] = set()
    pieces = []
    for group in _main_groups(root, lead):
        headings = [titles.plain(section.heading) for section in group.trail]
        trail = titles.fitting([subject, *headings])
        shown.update(trail)
        # A heading for which no title had room goes into the text.
        above = [(root, titles.subject(root.heading)), *zip(group.trail, headings, strict=True)]
        unseen = [one.head for one, words in above if one.head and words and words not in shown]
        shown.update(words for _, words in above)
        blocks = [*(head for head in unseen if head not in group.blocks), *group.blocks]
        pieces += parts_of(blocks, titles.compose(trail), tuple(headings))
    return pieces


def parts_of(
    blocks: list[Block], title: str, headings: tuple[str, ...] = (), most: int = WALL
) -> list[Piece]:
    parts = [part for part in map(trimmed, pack(blocks, most)) if joined(part)]
    return [
        Piece((*headings, str(place)), _part_title(title, part, place), joined(part))
        for place, part in enumerate(parts)
    ]


def _part_title(title: str, part: list[Block], place: int) -> str:
    if title and not place:
        return title
    start = titles.plain(part[0].heading or label_of(part[0]))[: titles.OPENING] or titles.opening(
        joined(part)
    )
    if not title:
        return start or "Notes"
    is_code = part[0].kind in ("piece", "fence", "code_block", "table")
    return f"{title} (part {place + 1})" if is_code or not start else f"{title} › {start}"


def _main_groups(root: Section, lead: list[Block]) -> list[_Group]:
    intro = _Group([], [*lead, *root.blocks])
    groups: list[_Group] = []
    for child in root.children:
        if _substance(child.inside):
            groups += _groups([child])
        else:
            (groups[-1] if groups else intro).blocks += child.whole
    if groups and _substance(intro.blocks) < CRUMB:
        # Behind the section's own words, which a list shows the start of.
        groups[0].blocks += [Block("hr", "---\n"), *trimmed(intro.blocks)]
        return groups
    return [intro, *groups]


def _groups(trail: list[Section]) -> list[_Group]:
    section = trail[-1]
    lead = [section.head] if section.head and titles.loses_words(section.heading) else []
    total = size(section.inside)
    sturdy = sum(size(child.inside) >= CRUMB for child in section.children)
    if total <= ONE_THOUGHT or not section.children or (total <= WALL and sturdy < 2):
        return [_Group(trail, [*lead, *section.inside])]
    own = _Group(trail, [*lead, *section.blocks])
    groups = list(_of_children(trail, own))
    if groups and _substance(own.blocks) < CRUMB * 0.75:
        groups[0].blocks[:0] = own.blocks
        return groups
    return [own, *groups]


def _of_children(trail: list[Section], own: _Group) -> Iterator[_Group]:
    """Small subsections stay with their section's own words, if together they amount to something."""
    children = trail[-1].children
    small = [child for child in children if _substance(child.inside) < CRUMB]
    gathered = own.blocks + [block for child in small for block in child.whole]
    is_gathered = _substance(gathered) >= CRUMB * 0.75
    for child in children:
        is_small = _substance(child.inside) < (CRUMB if is_gathered else 1)
        if is_small:
            own.blocks += child.whole
        else:
            yield from _groups([*trail, child])


def _substance(blocks: list[Block]) -> int:
    lines = (line for block in trimmed(blocks) if block.kind != "heading" for line in block.text.split("\n"))
    return size(
        [Block("line", line) for line in lines if len(line) > 300 or not SIGNPOST.fullmatch(line.strip())]
    )
