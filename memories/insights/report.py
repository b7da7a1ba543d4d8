"""All that figures are read from. Each part is fetched when a figure first needs it."""

from functools import cached_property

from memories.insights import library
from memories.insights.backlog import Backlog
from memories.insights.gaps.listing import Gaps
from memories.insights.periods import Span
from memories.insights.selection import Selection
from memories.insights.tallies import Tallies


class Report:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.period = selection.period
        self.gaps = Gaps(selection)

    @cached_property
    def tallies(self) -> Tallies:
        return Tallies(self.selection)

    @cached_property
    def backlog(self) -> Backlog:
        return Backlog(self.selection)

    @cached_property
    def library(self) -> library.Library:
        return library.survey(self.selection)

    def predates_workspace(self, span: Span) -> bool:
        return span.end <= self.selection.actor.workspace.created_at

    @property
    def is_comparable(self) -> bool:
        """Set against a period in which the workspace was only made, anything would look like growth."""
        return self.selection.actor.workspace.created_at <= self.period.before.start
