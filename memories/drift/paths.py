"""Paths and files' sketches, as git and `lore sync` give them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from memories.validation.reader import make_visible

# In bytes. A path and its name must fit in one row of an index.
LONGEST = 1_000

FORMAT = re.compile(r"[1-9][0-9]{0,6}:[0-9a-f]{256}")
EMPTY_SLOT = 0
HEAVY = 0.6
# Any edit of a tiny file replaces most of it.
FEWEST_LINES_LOST = 5
# Beyond this the old lines fill too few of the new file's slots to be found.
MOST_GROWTH = 16


# Paths as git gives them: relative, with slashes. Here a folder's path ends in one.


def is_showable(path: str) -> bool:
    """Whoever can push chooses these, and warnings put them before agents. The others are left out."""
    is_plain = path.isprintable() if path.isascii() else make_visible(path) == path
    if not is_plain or any(mark in path for mark in "`\n\t") or len(path.encode()) > LONGEST:
        return False
    return not {"", ".", ".."}.intersection(path.removesuffix("/").split("/"))


def is_folder(path: str) -> bool:
    return path.endswith("/")


def last_part(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def name_of(path: str) -> str:
    return fold(last_part(path))


def parent(path: str) -> str:
    """Empty at the top."""
    return path[: path.rstrip("/").rfind("/") + 1]


def ancestors(path: str) -> Iterator[str]:
    while path := parent(path):
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    return {folder for last in set(map(parent, paths)) if last for folder in (last, *ancestors(last))}


def likeness(one: str, other: str) -> float:
    """Of the lines that either file has, the share that both have."""
    used = [pair for pair in zip(_slots(one), _slots(other), strict=True) if pair != (EMPTY_SLOT, EMPTY_SLOT)]
    return sum(left == right for left, right in used) / max(len(used), 1)


def is_rewrite(old: str, new: str) -> bool:
    """Most of the old lines are gone. Adding to a file leaves true what was said of it."""
    before, after, alike = _lines(old), _lines(new), likeness(old, new)
    lost = before - alike * (before + after) / (1 + alike)
    return after <= before * MOST_GROWTH and lost >= max(before * HEAVY, FEWEST_LINES_LOST)


def _lines(sketch: str) -> int:
    return int(sketch.partition(":")[0])


def _slots(sketch: str) -> bytes:
    return bytes.fromhex(sketch.partition(":")[2])
