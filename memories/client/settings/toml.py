"""Enough of TOML to add and remove one table. Python 3.9 cannot read TOML, and no Python can write it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

STRING = r'''"""(?:[^\\]|\\[\s\S])*?"{3,5}|\'\'\'[\s\S]*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*\''''
PART = r"""[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
KEY = rf"[ \t]*((?:{PART})(?:[ \t]*\.[ \t]*(?:{PART}))*)[ \t]*"
LINE_END = r"[ \t]*(?:#[^\n]*)?(?:\r?\n|\Z)"
BLANK = re.compile(LINE_END)
HEADER = re.compile(rf"[ \t]*\[\[?{KEY}\]\]?{LINE_END}")
ASSIGNMENT = re.compile(rf"{KEY}=(?=[ \t]*[^\s#])")
TOKEN = re.compile(rf"""{STRING}|#[^\n]*|[^"'#\[\]{{}}\n]+|[\[\]{{}}\n]""")


class Statement(NamedTuple):
    table: tuple[str, ...]
    # Empty for the table's header.
    key: tuple[str, ...]
    start: int
    end: int


def statements(text: str) -> Iterator[Statement]:
    """It raises ValueError for text that it cannot read."""
    if sys.version_info >= (3, 11):
        import tomllib

        tomllib.loads(text)
    position, table = 0, tuple[str, ...]()
    while position < len(text):
        start = position
        if found := BLANK.match(text, start):
            position = found.end()
        elif found := HEADER.match(text, start):
            position, table = found.end(), _parts(found[1])
            yield Statement(table, (), start, position)
        elif found := ASSIGNMENT.match(text, start):
            position = _end_of_value(text, found.end())
            yield Statement(table, _parts(found[1]), start, position)
        else:
            raise _unreadable(text, start)


def within(text: str, name: tuple[str, ...]) -> list[Statement]:
    """Of that table and those below it."""
    found = list(statements(text))
    for one in found:
        path = one.table + one.key
        if one.key and len(one.table) < len(name) and path[: len(name)] == name[: len(path)]:
            raise ValueError(f"{'.'.join(path)} is written inline, not as a [table]")
    return [one for one in found if one.table[: len(name)] == name]


def without(text: str, name: tuple[str, ...]) -> str:
    for one in reversed(within(text, name)):
        before = text[: one.start]
        text = (before if one.key else re.sub(r"(?<=\n)\r?\n\Z", "", before)) + text[one.end :]
    return text


def extended(text: str, lines: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = "" if not text else newline if text.endswith("\n") else newline * 2
    return text + gap + "".join(line + newline for line in lines)


def _end_of_value(text: str, start: int) -> int:
    position, depth = start, 0
    while token := TOKEN.match(text, position):
        position = token.end()
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth and (token[0] == "\n" or position == len(text)):
            return position
    raise _unreadable(text, start)


def _parts(key: str) -> tuple[str, ...]:
    return tuple(part.strip("\"'") for part in re.findall(PART, key))


def _unreadable(text: str, position: int) -> ValueError:
    return ValueError(f"line {text.count(chr(10), 0, position) + 1} is not TOML")
