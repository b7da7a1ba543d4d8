"""Splits Markdown into sections that each make sense as a memory.

Each main section is one, titled by its headings. It keeps its subsections while it is short, and a long
stretch without a heading is cut between paragraphs or list items. A short introduction or a table of
contents joins its neighbour. A code block stays whole unless it is longer than a memory may be.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from django.utils.text import Truncator
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table

from memories.validation.drafts import BODY_LIMIT

MARKDOWN_LINES = 30_000
WIDE = re.compile("[\u2e80-\u9fff\uac00-\ud7af]")

WALL = 2_800
SHORTEST_PART = 400
# Redaction can lengthen a text.
HARD_LIMIT = BODY_LIMIT - 300
CODE = ("fence", "code_block")
LABEL = re.compile(r"(?:[-*+] |\d+[.)] +)?\*\*([^*\n]{2,80})\*\*")
FENCE = re.compile(r" {0,3}(`{3,20}|~{3,20}).{0,80}\n")
BREAKS = ("\n\n", "\n", ". ", "。", " ")

COMFORTABLE = 100
LONGEST_HEADING = 120
OPENING = 70
LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()]{0,500}\)")
DECORATION = re.compile(r"\*\*|<!--.{0,200}?-->|[\u2600-\u27bf\u2b50\ufe0f\u200d\U0001f000-\U0001faff] ?")
NUMBERING = re.compile(r"^\d{1,4}(?:\.\d{1,2}){0,3}[.)] +")
MARKER = re.compile(r"^[\s>#]*(?:[-*+] +(?:\[.\] )?)?")
SENTENCE_END = re.compile(r"(?<=[\w`)]{2})(?:[.!?:](?:\s|$)| \()|[。！？]")
# Says which tool reads the file, and nothing of what is in it.
FILE_NAME = re.compile(r"^(?:AGENTS?|CLAUDE|GEMINI|MEMORY)(?:\.local)?(?:\.md\b[\s:–—-]*|$)", re.IGNORECASE)

# A section up to this size keeps its subsections.
ONE_THOUGHT = 1_500
TOO_SMALL = 200
# Says nothing by itself: a line of a table of contents, an @ import, a comment, or a blank to fill in.
SIGNPOST = re.compile(
    r"(?:(?:[-*+]|\d+\.) ++)?(?:\[[^\]]*\](?:\(#[^)]*\))?|@\S+|<!--.*-->|\W*(?:TB[CD]|TODO|N/A|None)\W*)?",
    re.IGNORECASE,
)


def _whole_table(state: StateBlock, start: int, end: int, is_only_asked: bool) -> bool:
    """One token, where markdown-it makes three for each cell, even for those that a row leaves out."""
    is_table = table(state, start, end, True)
    if is_table and not is_only_asked:
        enders = state.md.block.ruler.getRules("blockquote")
        outside = (
            line
            for line in range(start + 2, end)
            if state.isEmpty(line)
            or not 0 <= state.sCount[line] - state.blkIndent < 4
            or any(ender(state, line, end, True) for ender in enders)
        )
        state.line = next(outside, end)
        state.push("table", "table", 0).map = [start, state.line]
    return is_table


_parser = MarkdownIt("commonmark").enable("table").disable("inline")
_parser.block.ruler.at("table", _whole_table, {"alt": ["paragraph", "reference"]})


@dataclass(frozen=True)
class Block:
    # markdown-it's name for it: paragraph, fence, bullet_list, list_item, heading...
    kind: str
    text: str
    level: int = 0
    heading: str = ""
    items: tuple["Block", ...] = ()


@dataclass
class Section:
    head: Block | None = None
    blocks: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    @property
    def heading(self) -> str:
        return self.head.heading if self.head else ""

    @property
    def inside(self) -> list[Block]:
        """Everything under its heading."""
        return [*self.blocks, *(block for child in self.children for block in child.whole)]

    @property
    def whole(self) -> list[Block]:
        return [self.head, *self.inside] if self.head else self.inside


def blocks_of(text: str) -> list[Block]:
    """Their texts add up to the whole, so that link definitions and the like are not lost."""
    lines = [f"{line}\n" for line in text.split("\n")]
    # Text copied from a web page may have a no-break space after a heading's #.
    tokens = _parser.parse(text.replace("\xa0", " "))
    starts: list[tuple[int, str, int, str]] = [(0, "gap", 0, "")]
    item_starts = set()
    for place, token in enumerate(tokens):
        if token.map and token.type == "heading_open" and token.level == 0:
            starts.append((token.map[0], "heading", int(token.tag[1]), tokens[place + 1].content))
            starts.append((token.map[1], "gap", 0, ""))
        elif token.map and token.level == 0:
            starts.append((token.map[0], token.type.removesuffix("_open"), 0, ""))
        elif token.map and token.level == 1 and token.type == "list_item_open":
            item_starts.add(token.map[0])
    blocks: list[Block] = []
    for (start, kind, level, heading), (end, *_) in pairwise([*starts, (len(lines), "", 0, "")]):
        cuts = [*(line for line in range(start, end) if line in item_starts), end]
        items = tuple(Block("list_item", "".join(lines[a:b])) for a, b in pairwise(cuts))
        block = Block(kind, "".join(lines[start:end]), level, heading, items)
        if block.text.strip():
            blocks.append(block)
    return blocks


def outline(text: str) -> Section:
    """A heading that stands over all the rest becomes the root's own."""
    root = Section()
    path = [root]
    for block in blocks_of(text):
        if block.kind != "heading":
            path[-1].blocks.append(block)
            continue
        while path[-1].head and path[-1].head.level >= block.level:
            path.pop()
        path[-1].children.append(Section(block))
        path.append(path[-1].children[-1])
    if len(root.children) == 1:
        root.children[0].blocks[:0] = root.blocks
        return root.children[0]
    return root


def joined(blocks: list[Block]) -> str:
    """Blocks that were not neighbours may lack the empty line between them."""
    texts = [
        block.text
        if block.text.endswith("\n\n") or block.kind in ("list_item", "rest")
        else f"{block.text}\n"
        for block in trimmed(blocks)
    ]
    return "".join(texts).strip("\n").rstrip()


def trimmed(blocks: list[Block]) -> list[Block]:
    """A rule between two sections belongs to neither."""
    places = [place for place, block in enumerate(blocks) if block.kind != "hr" or block.text.strip("-*_ \n")]
    return blocks[places[0] : places[-1] + 1] if places else []


def size(blocks: list[Block]) -> int:
    """In characters of English. One of Chinese, Japanese or Korean says about twice as much."""
    return sum(len(block.text.strip()) + len(WIDE.findall(block.text)) for block in blocks)


def pack(blocks: list[Block], most: int = WALL) -> list[list[Block]]:
    """Parts of about equal size. Only a block that no memory could hold is ever cut."""
    total = size(blocks)
    if total <= most and _length(blocks) <= HARD_LIMIT:
        return [blocks]
    aim = total / (total // most + 1)
    parts: list[list[Block]] = [[]]
    filled = length = 0
    for unit in _units([small for block in blocks for small in _loosened(block, most)]):
        more = size(unit)
        is_new_subject = unit[0].kind == "heading" or (unit[0].kind == "paragraph" and label_of(unit[0]))
        is_full = filled + more > most or filled >= (aim * 0.6 if is_new_subject else aim)
        is_worth_it = filled >= SHORTEST_PART and total >= SHORTEST_PART
        if parts[-1] and ((is_full and is_worth_it) or length + _length(unit) > HARD_LIMIT):
            parts.append([])
            filled = length = 0
        parts[-1] += unit
        filled, length, total = filled + more, length + _length(unit), total - more
    return parts


def label_of(block: Block) -> str:
    """The bold words that a paragraph or an item starts with."""
    match = LABEL.match(block.text.lstrip())
    return match[1].strip(" :：.") if match else ""


def _length(blocks: list[Block]) -> int:
    return sum(len(block.text) + 1 for block in blocks)


def _units(blocks: list[Block]) -> Iterator[list[Block]]:
    """Code stays with the words before it, and a lead-in with what it leads to."""
    unit: list[Block] = []
    length = 0
    for block in blocks:
        belongs = unit and (block.kind in CODE or _leads_on(unit[-1]))
        if unit and not (belongs and length + len(block.text) < HARD_LIMIT):
            yield unit
            unit, length = [], 0
        unit.append(block)
        length += len(block.text) + 1
    if unit:
        yield unit


def _leads_on(block: Block) -> bool:
    return block.kind == "heading" or (
        block.kind == "paragraph" and block.text.rstrip().endswith((":", "：", "**"))
    )


def _loosened(block: Block, most: int) -> Iterator[Block]:
    if len(block.items) > 1 and size([block]) > most:
        for item in block.items:
            yield from _loosened(item, most)
    elif block.kind == "paragraph" and size([block]) > most:
        yield from (Block("rest", piece) for piece in _pieces(block.text, most // 2))
    elif len(block.text) >= HARD_LIMIT:
        yield from _cut(block)
    else:
        yield block


def _cut(block: Block) -> Iterator[Block]:
    """Each piece of a code block is fenced again, and each piece of a table gets the head."""
    head = foot = ""
    text = block.text
    if block.kind == "fence" and (fence := FENCE.match(text)):
        head, foot = fence[0], f"\n{fence[1]}\n"
        text = text[fence.end() :].rstrip().removesuffix(fence[1])
    elif block.kind == "table" and (top := re.match(r".{1,400}\n.{1,400}\n", text)):
        head, text = top[0], text[top.end() :]
    for piece in _pieces(text, HARD_LIMIT - 1_000):
        yield Block("piece", head + piece.removesuffix("\n") + foot)


def _pieces(text: str, most: int) -> Iterator[str]:
    start = 0
    while len(text) - start > most:
        ends = (text.rfind(mark, start + most // 4, start + most) + len(mark) for mark in BREAKS)
        end = next((end for end in ends if end > start + most // 4), start + most)
        yield text[start:end]
        start = end
    yield text[start:]


def plain(heading: str) -> str:
    words = " ".join(DECORATION.sub("", LINK.sub(r"\1", heading[:1_000])).split())
    return Truncator(NUMBERING.sub("", words).rstrip(":：")).chars(LONGEST_HEADING)


def subject_of(heading: str) -> str:
    return FILE_NAME.sub("", plain(heading)).rstrip("/")


def loses_words(heading: str) -> bool:
    """Whether a title cannot stand in for it."""
    return bool(LINK.search(heading)) or "<!--" in heading or len(heading) >= LONGEST_HEADING


def fitting(trail: list[str]) -> list[str]:
    """The last heading, and as many of those above it as read well. The outermost is the last to go."""
    trail = list(dict.fromkeys(filter(None, trail)))
    while len(trail) > 3 or (len(trail) > 1 and len(compose(trail)) > COMFORTABLE):
        del trail[1 if len(trail) > 2 else 0]
    return trail


def compose(trail: list[str]) -> str:
    return f"{trail[0]}: {' › '.join(trail[1:])}" if len(trail) > 1 else "".join(trail)


def opening(text: str, most: int = OPENING) -> str:
    """Its first sentence, or the start of it."""
    lines = (line for line in text[:2_000].split("\n") if not line.lstrip().startswith(("```", "~~~")))
    first = next(filter(None, (plain(MARKER.sub("", line)) for line in lines)), "")
    sentence = SENTENCE_END.split(first)[0] or first
    if len(sentence) <= most:
        return sentence
    return (sentence[:most].rpartition(" ")[0] or sentence[:most]).rstrip(",;") + "…"


def from_name(name: str) -> str:
    """feedback_db-transactions or activeContext, as words."""
    if " " not in name.strip():
        name = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z][a-z])", " ", name)
        name = name[:1].upper() + name[1:]
    name = " ".join(name.split())
    return name[:1].upper() + name[1:] if name.partition(" ")[0].islower() else name


# Splits Markdown by meaning: into pieces that are neither tiny nor huge, with nothing left out. A main
# section is a piece of its own, whatever its neighbours are, so that an edit changes one piece only.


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
    subject = subject_of(root.heading) or name
    lead = [root.head] if root.head and loses_words(root.heading) else []
    shown: set[str] = set()
    pieces = []
    for group in _main_groups(root, lead):
        headings = [plain(section.heading) for section in group.trail]
        trail = fitting([subject, *headings])
        shown.update(trail)
        # A heading for which no title had room goes into the text.
        above = [(root, subject_of(root.heading)), *zip(group.trail, headings, strict=True)]
        unseen = [one.head for one, words in above if one.head and words and words not in shown]
        shown.update(words for _, words in above)
        blocks = [*(head for head in unseen if head not in group.blocks), *group.blocks]
        pieces += parts_of(blocks, compose(trail), tuple(headings))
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
    start = plain(part[0].heading or label_of(part[0]))[:OPENING] or opening(joined(part))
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
    if groups and _substance(intro.blocks) < TOO_SMALL:
        # Behind the section's own words, which a list shows the start of.
        groups[0].blocks += [Block("hr", "---\n"), *trimmed(intro.blocks)]
        return groups
    return [intro, *groups]


def _groups(trail: list[Section]) -> list[_Group]:
    section = trail[-1]
    lead = [section.head] if section.head and loses_words(section.heading) else []
    total = size(section.inside)
    sturdy = sum(size(child.inside) >= TOO_SMALL for child in section.children)
    if total <= ONE_THOUGHT or not section.children or (total <= WALL and sturdy < 2):
        return [_Group(trail, [*lead, *section.inside])]
    own = _Group(trail, [*lead, *section.blocks])
    groups = list(_of_children(trail, own))
    if groups and _substance(own.blocks) < TOO_SMALL * 0.75:
        groups[0].blocks[:0] = own.blocks
        return groups
    return [own, *groups]


def _of_children(trail: list[Section], own: _Group) -> Iterator[_Group]:
    """Small subsections stay with their section's own words, if together they amount to something."""
    children = trail[-1].children
    small = [child for child in children if _substance(child.inside) < TOO_SMALL]
    gathered = own.blocks + [block for child in small for block in child.whole]
    is_gathered = _substance(gathered) >= TOO_SMALL * 0.75
    for child in children:
        is_small = _substance(child.inside) < (TOO_SMALL if is_gathered else 1)
        if is_small:
            own.blocks += child.whole
        else:
            yield from _groups([*trail, child])


def _substance(blocks: list[Block]) -> int:
    lines = (line for block in trimmed(blocks) if block.kind != "heading" for line in block.text.split("\n"))
    return size(
        [Block("line", line) for line in lines if len(line) > 300 or not SIGNPOST.fullmatch(line.strip())]
    )
