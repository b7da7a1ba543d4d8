"""A few bytes from which the server can tell how much of a file changed, and not what it says.

Each distinct line is hashed into one of 128 slots, and a slot keeps one byte of the smallest hash that
fell into it (one-permutation MinHash). Two files agree in about the share of slots that they share lines.
"""

from __future__ import annotations

from hashlib import blake2b

SLOTS = 128
LARGEST_FILE = 2**20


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
