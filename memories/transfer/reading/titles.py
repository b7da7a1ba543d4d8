"""Titles that make sense away from their file."""

import re

from django.utils.text import Truncator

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


def plain(heading: str) -> str:
    words = " ".join(DECORATION.sub("", LINK.sub(r"\1", heading[:1_000])).split())
    return Truncator(NUMBERING.sub("", words).rstrip(":：")).chars(LONGEST_HEADING)


def subject(heading: str) -> str:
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
