"""Paths and files' sketches, as git and `lore sync` give them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from memories.validation.reader import make_visible

# In bytes. A path and its name must fit in one row of an index.
LONGEST = 1_000

FORMAT = re.compile(r"[1-9][0-9]{0,6}:[0-9a-f]{256}")


# Paths as git gives them: relative, with slashes. Here a folder's path ends in one.


def is_showable(path: object) -> bool:
    """Whoever can push chooses these, and warnings put them before agents. The others are left out."""
    if not isinstance(path, str):
        return False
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
