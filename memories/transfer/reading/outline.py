"""Markdown as a tree of sections, each a list of blocks that keep their source text."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table

MARKDOWN_LINES = 30_000
WIDE = re.compile("[\u2e80-\u9fff\uac00-\ud7af]")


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
