"""Tells a tutorial, which shows one way among many, from a note that says how things are."""

import re

from memories.conflicts.judge.notes import Note
from memories.conflicts.judge.text.sentences import has_code

PHRASES = [
    r"(?:you|we|i)\s(?:can|could|may|might)(?!['’]t)",
    r"(?:you|we|i)\s(?:want|wanted|would\slike)",
    r"let['’]s|here(?:['’]s|\sis|\sare)|like\s(?:so|this)|the\sfollowing",
    r"for\s(?:example|instance)|for\smore\s(?:details|info)|h/t",
    r"allows?\s(?:you|us)|can\sbe\s(?:used|done|achieved|accomplished)|how\sto",
]
LINK = r"\]\(http"
TEACHING = re.compile(rf"\b(?:{'|'.join(PHRASES)})\b|{LINK}", re.IGNORECASE)


def signs_of_teaching(note: Note) -> int:
    words = note.title.split()
    is_headline = len(words) > 2 and not any(word.isalpha() and word.islower() for word in words)
    is_activity = len(words) > 2 and words[0].endswith("ing") and has_code(note.body)
    return len(TEACHING.findall(note.body)) + has_code(note.body) + (is_headline or is_activity)
