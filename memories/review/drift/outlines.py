"""Reads drawn trees and nested lists, where an entry's folder is the line that it hangs from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

LINE = re.compile(
    r"^(?P<margin>(?:[ \t\xa0\u2500-\u257f]|[|`+\\]-{1,3}|\|(?= {2})|[-*+] ){0,200})"
    r"(?:[\U0001f300-\U0001faff]\ufe0f? ?)?[*`]{0,3}"
    r"(?P<name>[^\s`*#:,]{1,300})",
    re.MULTILINE,
)
STROKE = re.compile(r"[\u2500-\u257f]|[|`+\\]-")
ONLY_STROKES = re.compile(r"[\u2500-\u257f|-]+")
DEEPEST = 30


@dataclass(frozen=True)
class Item:
    start: int
    written: str
    column: int
    is_drawn: bool
    under: str = ""
    under_start: int | None = None

    @property
    def as_folder(self) -> str:
        """What its entries are under. A tree's top is often only a dot."""
        return "" if self.written in (".", "./", "/") else f"{self.under}{self.written.rstrip('/')}/"


def items(text: str) -> Iterator[Item]:
    """The entries that are drawn, or that hang from a folder."""
    above: list[Item] = []
    for line in LINE.finditer(text):
        if ONLY_STROKES.fullmatch(line["name"]):
            continue
        margin = line["margin"]
        item = Item(line.start("name"), line["name"], len(margin.expandtabs(4)), bool(STROKE.search(margin)))
        above = [one for one in above if one.column < item.column][:DEEPEST]
        if above and _holds(above[-1], item, text):
            item = replace(item, under=above[-1].as_folder, under_start=above[-1].start)
        above.append(item)
        if item.is_drawn or item.under:
            yield item


def _holds(folder: Item, item: Item, text: str) -> bool:
    if folder.written.endswith("/"):
        return True
    # `tree` prints folders without a slash. A sentence that introduces a tree is not its top.
    is_alone = text.startswith("\n", folder.start + len(folder.written))
    return item.is_drawn and (folder.is_drawn or is_alone)
