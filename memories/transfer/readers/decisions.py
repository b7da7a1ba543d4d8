"""Architecture decision records, in Nygard's form and MADR's."""

import posixpath
import re
from typing import Any
from urllib.parse import unquote

from memories.models import Kind
from memories.transfer.readers import front_matter, sections
from memories.transfer.readers.notes import Hollow, Note, Source
from memories.transfer.readers.sections import Block, Section, joined, parts_of
from memories.validation.drafts import WHY_LIMIT
from memories.validation.reader import make_visible

# A decision is read whole, so it may be longer than other memories.
LONGEST = 6_000
MOST_WHY_BLOCKS = 100
CONTEXT = re.compile(r"(?:context|problem statement|background)(?: and .*)?", re.IGNORECASE)
DECISION = re.compile(r"(?:the )?decision(?: outcome)?", re.IGNORECASE)
STATUS = re.compile(r"status", re.IGNORECASE)
HEAD = re.compile(r"metadata|details|summary", re.IGNORECASE)
STATUS_LINE = re.compile(r"^[-*_>| ]{0,6}status[*_:\xa0 |]{1,40}(.+)", re.IGNORECASE | re.MULTILINE)
NUMBER = re.compile(r"^ADR[- ]?\d+\s*[:.–—-]?\s*", re.IGNORECASE)
# At the start of a line, so that "Partly superseded" still holds.
ENDED = re.compile(r"^\W{0,6}(?:super[sc]e+ded|deprecated|rejected|obsolete|withdrawn)\b(.*)", re.I | re.M)
UNDECIDED = re.compile(
    r"^\W{0,8}(propos(?:ed|al)|draft|pending|(?:under|in) (?:review|discussion|consideration)|open|rfc|wip"
    r"|idea|on hold|deferred|postponed|undecided|not (?:yet )?(?:accepted|decided)"
    r"|abandoned|declined|cancell?ed)\b",
    re.IGNORECASE | re.MULTILINE,
)
# A status section may be a history, which starts with the proposal.
ACCEPTED = re.compile(
    r"(?:^|→|->|~~|[,;]|then)[^\w|\n]{0,8}(?:[\d/.-]{8,10}\W{1,4})?(?:accepted|approved|adopted|decided|implemented)\b",
    re.IGNORECASE | re.MULTILINE,
)
DATED = re.compile(r"^\W{0,4}[\d/.-]{8,10}\W{1,4}", re.MULTILINE)
LINKED = re.compile(r"\]\(<?([^)#>\n]{1,300}\.md)")


def is_record(root: Section, source: Source) -> bool:
    is_numbered = source.file.name[:1].isdigit() or source.file.name.lower().startswith("adr")
    return bool(_find(root, DECISION) and (_find(root, CONTEXT) or _find(root, STATUS) or is_numbered))


def require_decided(root: Section, settings: dict[str, Any]) -> None:
    status = DATED.sub("", _status(root, settings))[:5_000]
    if (found := UNDECIDED.search(status)) and not (ACCEPTED.search(status) or ENDED.search(status)):
        raise Hollow(
            f"Its status is {found[1].lower()}, so it is not a decision yet. It comes in once it is accepted."
        )


def require_in_force(root: Section, settings: dict[str, Any]) -> None:
    """For one that is in neither usual form, and so cannot be linked to its successor."""
    if found := ENDED.search(_status(root, settings)):
        raise Hollow(f"Its status is {found[0].strip()[:100]}.")


def read(root: Section, settings: dict[str, Any], source: Source) -> list[Note]:
    context, decision = _find(root, CONTEXT), _find(root, DECISION)
    stated = front_matter.word(settings, "status")
    why, more_context = _why(context)
    blocks = [
        *(decision.inside if decision else []),
        *([Block("paragraph", f"Status: {stated}\n")] if stated else []),
        *root.blocks,
        *more_context,
        *(block for child in root.children if child not in (context, decision) for block in child.whole),
    ]
    title = NUMBER.sub("", sections.plain(root.heading)) or sections.from_name(source.file.stem)
    successor = _successor(_status(root, settings), source)
    return [
        Note(
            str(place),
            {"title": piece.title, "body": piece.body, "why": "" if place else why, "kind": Kind.DECISION},
            successor=successor,
        )
        for place, piece in enumerate(parts_of(blocks or root.inside, title, most=LONGEST))
    ]


def _find(root: Section, heading: re.Pattern[str]) -> Section | None:
    return next((child for child in root.children if heading.fullmatch(sections.plain(child.heading))), None)


def _why(context: Section | None) -> tuple[str, list[Block]]:
    """As much of the context as a why holds, and the rest under its heading."""
    if context is None:
        return "", []
    blocks, taken = context.inside, 0
    while taken < min(len(blocks), MOST_WHY_BLOCKS) and len(joined(blocks[: taken + 1])) <= WHY_LIMIT - 100:
        taken += 1
    return joined(blocks[:taken]), [*context.whole[:1], *blocks[taken:]] if blocks[taken:] else []


def _status(root: Section, settings: dict[str, Any]) -> str:
    """From the front matter, its own section or the record's head. Further down, it is only an example."""
    if stated := front_matter.word(settings, "status"):
        return stated
    if section := _find(root, STATUS):
        return joined(section.blocks)
    headings = (sections.plain(child.heading) for child in root.children)
    above = root.blocks + [
        block for child in root.children if HEAD.fullmatch(child.heading) for block in child.blocks
    ]
    line = STATUS_LINE.search("\n".join([joined(above), *(one for one in headings if ":" in one)]))
    return line[1] if line else ""


def _successor(status: str, source: Source) -> str | None:
    ended = ENDED.search(status)
    if not ended:
        return None
    if link := LINKED.search(status, ended.start()):
        return posixpath.normpath(source.file.parent / make_visible(unquote(link[1])))
    number = re.search(r"\bby\D{1,12}0*(\d{1,8})", ended[1])
    if not number:
        return ""
    name = re.compile(rf"(?:adr[-_]?)?0*{number[1]}\D", re.IGNORECASE)
    beside = (path for path in source.given if posixpath.dirname(path) == posixpath.dirname(source.path))
    return min((path for path in beside if name.match(posixpath.basename(path))), default="")
