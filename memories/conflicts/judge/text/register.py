"""Signs that a note is not there to say how things are: it reports a fault, asks, chats or quotes code."""

import re

from memories.conflicts.judge.notes import Note
from memories.conflicts.judge.text.sentences import sentences
from memories.conflicts.judge.text.vocabulary import words

FAULT = re.compile(
    r"(?:exception|\berror)s?\b|\b(?:npe|fail|crash|broken|freez|bug|regression|wrong|incorrect|unable"
    r"|missing|reproduc|stack ?trace|problem|issue)",
    re.IGNORECASE,
)
WISH = re.compile(
    r"\b(?:please|would|could|should|maybe|seems?|think|let['’]s|propose|thanks?)\b", re.IGNORECASE
)
CHAT = re.compile(r"\b(?:i|my|me)\b(?![./])|[?!](?:\s|$)", re.IGNORECASE)
QUOTED = re.compile(r"`[^`]*`")
PUNCTUATION_OF_CODE = re.compile(r"[(){}=\[\]]")
# SQL has few brackets. What tells it from an instruction in English is that no sentence ends.
SQL = re.compile(r"\b(?:select|from|where|join|(?:group|order)\sby|insert|update|set)\b", re.IGNORECASE)
FULL_STOP = re.compile(r"\w[.!?](?:\s|$)")
SYMBOL = re.compile(r"[a-z][A-Z][a-z]|[a-z]\.[a-z]+\.[a-zA-Z]|^\[")
# A title that opens so names a job to do once.
TASKS = words("""
    add allow backport bump clean create drop enable fix implement improve increase make migrate move provide
    refactor remove replace support update upgrade
""")
# No one writes a sentence this long: it is pasted output.
RUN_ON_WORDS = 60


def register(note: Note) -> dict[str, float]:
    """Each sign from 0 to 1. Any of them also turns up in a team's rules, so none settles it."""
    title, body = QUOTED.sub("it", note.title), QUOTED.sub("it", note.body)
    text = f"{title}\n{body}"
    is_sql = len({word.lower() for word in SQL.findall(body)}) > 2 and not FULL_STOP.search(body)
    return {
        "is titled with a fault": bool(FAULT.search(title)),
        "is titled with a symbol": bool(SYMBOL.search(title)),
        "is titled with a task": title.partition(" ")[0].lower() in TASKS,
        "reports faults": min(len(FAULT.findall(text)) / 3, 1),
        "wishes": min(len(WISH.findall(text)) / 2, 1),
        "chats": min(len(CHAT.findall(text)) / 2, 1),
        "is code": is_sql or min(5 * len(PUNCTUATION_OF_CODE.findall(text)) / (len(text.split()) + 1), 1),
        "runs on": any(len(sentence.split()) > RUN_ON_WORDS for sentence in sentences(body)),
    }
