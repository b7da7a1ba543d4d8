"""The metrics pages' period picker and filters, set to a holdout."""

from dataclasses import dataclass
from functools import cached_property

from memories.insights.report import Report
from memories.insights.worth.study import Study, read_study
from memories.pages.insights.board import Board
from memories.pages.insights.controls import MOST_OPTIONS, Controls
from memories.teamwork.models import Holdout
from workspaces.access import MemberRequest


@dataclass(frozen=True)
class StudyControls(Controls):
    study: Study

    @property
    def is_whole_holdout(self) -> bool:
        return bool(self.study.holdout) and not self.chosen.keys() & {"period", "since", "until"}

    @property
    def periods(self) -> dict[str, str]:  # type: ignore[override]
        return ({"": "The whole holdout"} if self.study.holdout else {}) | Controls.periods

    @property
    def preset(self) -> str:
        if self.chosen.keys() & {"since", "until"}:
            return "days"
        return "" if self.is_whole_holdout else super().preset

    @property
    def label(self) -> str:
        return self.periods.get(self.preset) or self.days

    def _seen(self, field: str, chosen: str) -> list[tuple[str, str]]:
        seen = sorted({group[field] for group in self.study.groups})[:MOST_OPTIONS]
        return [(name, name) for name in dict.fromkeys([*seen, chosen]) if name]


class StudyBoard(Board):
    def __init__(self, request: MemberRequest) -> None:
        super().__init__(request)
        self.study = read_study(request.GET, self.selection)
        self.selection, self.period = self.study.selection, self.study.selection.period
        self.report = Report(self.selection)
        # The filters' form sends these along.
        self.own = {name: request.GET[name] for name in ("holdout", "show") if request.GET.get(name)}

    @cached_property
    def controls(self) -> StudyControls:
        return StudyControls(self.report, self.chosen, self.without, self.study)

    @cached_property
    def holdouts(self) -> list[Holdout]:
        return list(Holdout.objects.all())

    def link(self, route: str = "", **changed: object) -> str:
        return super().link(route, **(self.own | changed))
