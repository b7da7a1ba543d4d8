"""Finds what looks like a path in a memory. Most of it is not one; the repository decides."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from urllib.parse import unquote

from memories.client.repos import plain_name
from memories.drift import paths
from memories.models import Memory

LINE = re.compile(
    r"^(?P<margin>(?:[ \t\xa0\u2500-\u257f]|[|`+\\]-{1,3}|\|(?= {2})|[-*+] ){0,200})"
    r"(?:[\U0001f300-\U0001faff]\ufe0f? ?)?[*`]{0,3}"
    r"(?P<name>[^\s`*#:,]{1,300})",
    re.MULTILINE,
)
STROKE = re.compile(r"[\u2500-\u257f]|[|`+\\]-")
ONLY_STROKES = re.compile(r"[\u2500-\u257f|-]+")
DEEPEST = 30

TEXT_FIELDS = ("title", "body", "why")

# Brackets belong to a path when they close inside it, as in app/(shop)/[id]/page.tsx.
PART = r"[\w.@+~$%-]|\[{1,2}[\w.-]{1,40}\]{1,2}(?=[/.]\S)|\([\w.-]{1,40}\)(?=/)"
WORD = re.compile(rf"(?:[A-Za-z]:(?=[/\\]))?(?:{PART}|[/\\])+")
# Chinese and Japanese put no space between a path and the words around it.
LATIN_WORD = re.compile(r"[\w.@/-]+", re.ASCII)
QUOTED = re.compile(r"`([^`\n]{1,300}?)(?::\d[\d:,-]{0,20}|#[\w-]{1,80})?`|\"([^\"\n]{1,300})\"")
LINK = re.compile(r"\]\((?:<([^<>\n#]{1,300})|([^\s()#?<>]{1,300})(?=[\s)#?]))")
URL = re.compile(r"\b(?!file:)[a-z]{2,10}://[^\s<>`\"')\]]+")
# A link to a commit, unlike one to a branch, never goes stale.
FORGE_FILE = r"/{repo}(?:/-)?/(?:blob|tree|blame|raw)/(?![0-9a-f]{{7,}}/)[^/]+(/[^#?]*[^#?.,;:])"
LINE_NUMBER = re.compile(r"(?::\d[\d:,-]{0,20}|#L\d[\dL-]{0,20}|::\w.*)$")
GLOB = re.compile(r"[^/]*[*?{].*")
# Says that the path starts somewhere, and not where: ./, ../, an import's @ or @/, a variable.
LEAD = re.compile(r"(?:\.{1,3}/)+|@/|\$\w+/")
PATH_LIKE = re.compile(r"[/\\]|\.\w")
# Files that go without an extension: Makefile, justfile, LICENSE.
WELL_KNOWN = re.compile(r"[A-Z][a-z]+file|justfile|[A-Z]{5,}")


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


class Style(Enum):
    PROSE = auto()
    QUOTED = auto()
    # In `paths` or as a link's target, where nothing but a path is meant.
    DECLARED = auto()
    DRAWN = auto()


@dataclass(frozen=True)
class Mention:
    # The name of a text field, or a place in `paths`.
    field: str | int
    start: int
    written: str
    style: Style
    # The folder that a tree or a nested list puts it in, and where that folder's own entry starts.
    under: str = ""
    under_start: int | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.written)

    @property
    def plain(self) -> str:
        """Without Markdown's and URLs' escapes, and with the slashes that git uses."""
        written = self.written.replace("\\_", "_") if "/" in self.written else self.written
        return re.sub(r"\\+", "/", unquote(written))

    @property
    def lead(self) -> str:
        return match[0] if (match := LEAD.match(self.plain)) else ""

    @property
    def spelling(self) -> str:
        """The path that it spells out, which may be only the end of a real one."""
        if not self.under:
            return self.plain.removeprefix(self.lead)
        joined = posixpath.normpath(self.under + self.plain)
        return f"{joined}/" if paths.is_folder(self.plain) else joined

    @property
    def is_one_word(self) -> bool:
        return not PATH_LIKE.search(self.spelling) and not WELL_KNOWN.fullmatch(self.spelling)


def in_memory(memory: Memory) -> list[Mention]:
    """Mentions may overlap; the likelier reading of a stretch of text comes first."""
    found = [_declared(place, path) for place, path in enumerate(memory.paths)]
    for field in TEXT_FIELDS:
        found += in_text(field, getattr(memory, field), memory.repo)
    return [mention for mention in found if paths.last_part(mention.spelling).strip(".")]


def names_in(mentions: list[Mention]) -> set[str]:
    names = {paths.name_of(mention.spelling) for mention in mentions}
    # %00 decodes to what no query may hold.
    return {name for name in names | {name.removeprefix("@") for name in names} if "\0" not in name}


def in_text(field: str, text: str, repo: str) -> list[Mention]:
    found = list(_forge_links(field, text, repo))
    text = URL.sub(lambda url: " " * len(url[0]), text)
    for item in items(text):
        style = Style.DRAWN if item.is_drawn else Style.QUOTED
        found.append(Mention(field, item.start, item.written, style, item.under, item.under_start))
    for pattern, style in ((LINK, Style.DECLARED), (QUOTED, Style.QUOTED)):
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            if PATH_LIKE.search(match[group]) or match[0].startswith("`"):
                found.append(Mention(field, match.start(group), match[group], style))
    found += _words(field, text, WORD)
    if not text.isascii():
        found += _words(field, text, LATIN_WORD)
    return sorted(dict.fromkeys(found), key=lambda mention: mention.start)


def _declared(place: int, path: str) -> Mention:
    return Mention(place, 0, GLOB.sub("", LINE_NUMBER.sub("", path)), Style.DECLARED)


def _forge_links(field: str, text: str, repo: str) -> Iterator[Mention]:
    for url in URL.finditer(text):
        if file := re.search(FORGE_FILE.format(repo=re.escape(plain_name(repo))), url[0], re.IGNORECASE):
            yield Mention(field, url.start() + file.start(1), file[1], Style.DECLARED)


def _words(field: str, text: str, pattern: re.Pattern[str]) -> Iterator[Mention]:
    for match in pattern.finditer(text):
        start, word = match.start(), match[0].rstrip(".-\\") or match[0]
        if word.startswith("_") and word.endswith("_"):
            start, word = start + len(word) - len(word.lstrip("_")), word.strip("_")
        if _is_rest_of_pattern(text, start) or len(word) > paths.LONGEST:
            continue
        if PATH_LIKE.search(word) or WELL_KNOWN.fullmatch(word):
            yield Mention(field, start, word, Style.PROSE)


def _is_rest_of_pattern(text: str, start: int) -> bool:
    """As in *.env, {name}.json or packages/*/README.md."""
    before = text[max(start - 3, 0) : start]
    is_bold = before.endswith("**") and not before.endswith("/**")
    return before.endswith(("*", "}", ">")) and not is_bold and text.startswith((".", "/"), start)
