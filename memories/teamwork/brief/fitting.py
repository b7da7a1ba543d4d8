"""Shares a budget of tokens among sections, so that no long one crowds out the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memories.agent_text import tokens
from memories.teamwork import tables


@dataclass
class Section:
    heading: str
    # Its part of the budget before any section gets more.
    share: float
    # The most wanted first. Each is shown whole or not at all.
    entries: list[str]
    # Given, the entries are rows of a table with this name and these fields.
    table: tuple[str, Sequence[str]] | None = None
    shown: list[int] = field(default_factory=list)

    @property
    def text(self) -> str:
        if not self.shown:
            return ""
        left_out = len(self.entries) - len(self.shown)
        heading = f"## {self.heading}" + (f" ({left_out} more left out)" if left_out else "")
        entries = [self.entries[place] for place in sorted(self.shown)]
        if self.table:
            return "\n".join([heading, tables.header(*self.table, len(entries)), *entries])
        return heading + "\n" + "\n\n".join(entries)


def fit(preamble: str, sections: Sequence[Section], budget: int) -> str:
    """Notes in each section what is shown. Empty if nothing is."""

    def whole() -> str:
        return "\n\n".join([preamble, *filter(None, (section.text for section in sections))])

    for keeps_to_share in (True, False):
        for section in sections:
            room = section.share * budget if keeps_to_share else budget
            for place in sorted(set(range(len(section.entries))) - set(section.shown)):
                section.shown.append(place)
                if tokens(section.text) > room or tokens(whole()) > budget:
                    section.shown.pop()
    return whole() if any(section.shown for section in sections) else ""
