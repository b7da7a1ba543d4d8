"""Cuts Markdown into sentences, each a verbatim stretch of its source."""

import re
from collections.abc import Iterator

# Bounds the work on any one sentence; real ones are far shorter.
LONGEST = 600

FENCE = re.compile(r"^[ \t]{0,8}(?:```|~~~).*$", re.MULTILINE)
# A lone line break only wraps a paragraph, unless a list item, heading, quote or table row follows.
BLOCK_BREAK = re.compile(r"\n[ \t\r]{0,20}\n|(?:^|\n)[ \t]{0,8}(?:[-*+>] |#{1,6} |\d{1,2}[.)] |(?=\|))")
SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)\s+|(?<=[.!?][\"')*])\s+|\n(?=[A-Z][\w ]{1,30}[:=])"
)


def sentences(text: str) -> Iterator[str]:
    """The prose. Code blocks mostly illustrate, so they count only when the text has little else."""
    parts = FENCE.split(text)
    prose, code = parts[::2], parts[1::2]
    blocks = [block for part in prose for block in BLOCK_BREAK.split(part)]
    if sum(len(part.split()) for part in prose) < 8:
        blocks += [line for part in code for line in part.splitlines()]
    for block in blocks:
        for sentence in SENTENCE_BREAK.split(block):
            if sentence := sentence.strip():
                yield sentence[:LONGEST]


def has_code(text: str) -> bool:
    return FENCE.search(text) is not None
