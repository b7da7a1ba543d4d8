"""Differences between two texts, word by word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from memories.search.terms import UNSPACED

WORDS = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\s+|.")
# Matching is quadratic, so beyond this many pairs of words the whole stretch counts as changed.
MOST_PAIRS = 1_000_000
# Below this, marking the few shared words would be confetti.
ALIKE = 0.5
CONTEXT = 160
LABELS = {"expires_on": "expires"}

Stretch = tuple[str, str]


@dataclass(frozen=True)
class FieldChange:
    label: str
    html: SafeString


def changes(before: dict[str, Any], after: dict[str, Any]) -> list[FieldChange]:
    return [
        FieldChange(LABELS.get(field, field), inline(_as_text(before[field]), _as_text(value)))
        for field, value in after.items()
        if value != before[field]
    ]


def inline(before: str, after: str) -> SafeString:
    html = [
        escape(_shortened(old)) if old == new else _wrap("del", old) + _wrap("ins", new)
        for old, new in _stretches(before, after)
    ]
    return mark_safe("".join(html))


def side_by_side(left: str, right: str, stress: tuple[str, str] = ("", "")) -> tuple[SafeString, SafeString]:
    """Marks what differs; in texts that share little, marks the `stress` sentence of each instead."""
    stretches = list(_stretches(left, right))
    if 2 * sum(len(old) for old, new in stretches if old == new) < ALIKE * (len(left) + len(right)):
        return _stressed(left, stress[0]), _stressed(right, stress[1])
    first, second = (
        mark_safe(
            "".join(
                escape(pair[side]) if pair[0] == pair[1] else _wrap("mark", pair[side]) for pair in stretches
            )
        )
        for side in (0, 1)
    )
    return first, second


def _stretches(before: str, after: str) -> Iterator[Stretch]:
    for old, new in _aligned(before.splitlines(keepends=True), after.splitlines(keepends=True)):
        old_words, new_words = WORDS.findall(old), WORDS.findall(new)
        if old == new or len(old_words) * len(new_words) > MOST_PAIRS:
            yield old, new
        else:
            yield from _joined(list(_aligned(old_words, new_words)))


def _aligned(before: list[str], after: list[str]) -> Iterator[Stretch]:
    for _, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
        yield "".join(before[start:stop]), "".join(after[new_start:new_stop])


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    """Changes with only a space or a comma between them read better as one."""
    joined: list[Stretch] = []
    for old, new in stretches:
        if old != new and len(joined) > 1 and len(joined[-1][0].strip()) < 2:
            gap, previous = joined.pop()[0], joined.pop()
            old, new = previous[0] + gap + old, previous[1] + gap + new
        joined.append((old, new))
    return joined


def _stressed(text: str, sentence: str) -> SafeString:
    before, found, after = text.partition(sentence) if sentence else (text, "", "")
    return format_html("{}{}{}", before, _wrap("mark", found), after)


def _wrap(tag: str, text: str) -> SafeString:
    return format_html("<{0}>{1}</{0}>", tag, text) if text else SafeString()


def _shortened(text: str) -> str:
    return text if len(text) < 3 * CONTEXT else f"{text[:CONTEXT]} … {text[-CONTEXT:]}"


def _as_text(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value or "")
