"""Tells a tutorial, which shows one way among many, from a note that says how things are."""

import re

from memories.review.judge.notes import Note
from memories.review.judge.sentences import has_code

TEACHING = re.compile(
    r"\b(?:(?:you|we|i)\s(?:can|could|may|might)\b(?!['’]t)|(?:you|we|i)\s(?:want|wanted|would\slike)\b|let['’]s\b"
    r"|here(?:['’]s|\sis|\sare)\b|for\s(?:example|instance)|for\smore\s(?:details|info)|like\s(?:so|this)\b"
    r"|the\sfollowing|allows?\s(?:you|us)\b|can\sbe\s(?:used|done|achieved|accomplished)|how\sto\b|h/t\b)|\]\(http",
    re.IGNORECASE,
)


def is_tutorial(note: Note) -> bool:
    """Any one sign also turns up in a team's own notes, so it takes two."""
    words = note.title.split()
    is_headline = len(words) > 2 and not any(word.isalpha() and word.islower() for word in words)
    is_activity = len(words) > 2 and words[0].endswith("ing")
    return len(TEACHING.findall(note.body)) + has_code(note.body) + (is_headline or is_activity) >= 2
