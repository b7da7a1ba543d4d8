"""Compares files by the sketches that `lore sync` makes of them; `memories.client.sketch` says how."""

import re

FORMAT = re.compile(r"[1-9][0-9]{0,6}:[0-9a-f]{256}")
EMPTY_SLOT = 0
HEAVY = 0.6
# Any edit of a tiny file replaces most of it.
FEWEST_LINES_LOST = 5
# Beyond this the old lines fill too few of the new file's slots to be found.
MOST_GROWTH = 16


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
