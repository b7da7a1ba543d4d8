"""Cuts a run of blocks that has no headings to go by, and is too long for one memory."""

import re
from collections.abc import Iterator

from memories.intake.drafts import BODY_LIMIT
from memories.transfer.reading.outline import Block, size

WALL = 2_800
SHORTEST_PART = 400
# Redaction can lengthen a text.
HARD_LIMIT = BODY_LIMIT - 300
CODE = ("fence", "code_block")
LABEL = re.compile(r"(?:[-*+] |\d+[.)] +)?\*\*([^*\n]{2,80})\*\*")
FENCE = re.compile(r" {0,3}(`{3,20}|~{3,20}).{0,80}\n")
BREAKS = ("\n\n", "\n", ". ", "。", " ")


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
