"""Takes credentials out of text before it is stored.

A credential is known by its shape, or by where it stands. Random hexadecimal digits alone are no sign: commit
hashes, UUIDs and checksums are what memories are about. Every repeat in a pattern is bounded or starts at a
word's edge, so that time stays linear in the text.
"""

from collections.abc import Iterator

from memories.validation.secrets import commands, labels, shapes
from memories.validation.secrets.shapes import Find

RULES = [*shapes.RULES, *commands.RULES, *labels.RULES, shapes.LAST_RULE]
HINTS = [(hint, number) for number, rule in enumerate(RULES) for hint in rule.hints.split("|")]
# No rule matches less than "PW=x1y2".
SHORTEST = 7


def redact(text: str) -> tuple[str, list[str]]:
    """The text without its secrets, and what kinds they were."""
    pieces, kinds, done = [], [], 0
    # Of two finds that begin together, the longer is taken, and of equals that of the more exact rule.
    for find in sorted(_finds(text), key=lambda one: (one.start, -one.end)):
        if find.start >= done:
            pieces += [text[done : find.start], f"[redacted {find.kind}]"]
            kinds.append(find.kind)
        done = max(done, find.end)
    return "".join([*pieces, text[done:]]), list(dict.fromkeys(kinds))


def _finds(text: str) -> Iterator[Find]:
    folded = text.casefold() if len(text) >= SHORTEST else ""
    for number in sorted({number for hint, number in HINTS if hint in folded}) if folded else ():
        yield from RULES[number].search(text)
