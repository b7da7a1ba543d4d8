"""A few bytes from which the server can tell how much of a file changed, and not what it says.

Each distinct line is hashed into one of 128 slots, and a slot keeps one byte of the smallest hash that
fell into it (one-permutation MinHash). Two files agree in about the share of slots that they share lines.
"""

from __future__ import annotations

from hashlib import blake2b

SLOTS = 128
LARGEST_FILE = 2**20
EMPTY_SLOT = 0
HEAVY = 0.6
# Any edit of a tiny file replaces most of it.
FEWEST_LINES_LOST = 5
# Beyond this the old lines fill too few of the new file's slots to be found.
MOST_GROWTH = 16


def sketch(content: bytes) -> str:
    """The count of distinct lines, a colon, and the slots in hex. Nothing for a binary or blank file."""
    if b"\0" in content:
        return ""
    # Without blanks, so that indenting or other line endings change nothing.
    lines = set(content.translate(None, b" \t").splitlines()) - {b""}
    slots = bytearray(SLOTS)
    for digest in sorted((blake2b(line, digest_size=8).digest() for line in lines), reverse=True):
        # Zero is for a slot that no line fell into.
        slots[digest[-1] % SLOTS] = digest[-2] or 1
    return f"{len(lines)}:{slots.hex()}" if lines else ""


def likeness(one: str, other: str) -> float:
    """Of the lines that either file has, the share that both have."""
    used = [pair for pair in zip(_slots(one), _slots(other), strict=True) if pair != (EMPTY_SLOT, EMPTY_SLOT)]
    return sum(left == right for left, right in used) / max(len(used), 1)


def is_rewrite(old: str, new: str) -> bool:
    """Most of the old lines are gone. Adding to a file leaves true what was said of it."""
    before, after, alike = _lines(old), _lines(new), likeness(old, new)
    lost = before - alike * (before + after) / (1 + alike)
    return after <= before * MOST_GROWTH and lost >= max(before * HEAVY, FEWEST_LINES_LOST)


def _lines(sketch: str) -> int:
    return int(sketch.partition(":")[0])


def _slots(sketch: str) -> bytes:
    return bytes.fromhex(sketch.partition(":")[2])
