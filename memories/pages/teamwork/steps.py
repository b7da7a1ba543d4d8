"""How each step of a run's story looks."""

from dataclasses import dataclass

from memories.models import Event, Occasion, Verdict
from memories.teamwork.story import Step

# Each with its icon and its words.
LOOKS: dict[str, tuple[str, str]] = {
    **{action: ("lightbulb", str(action.label)) for action in Event.Action},
    Occasion.BRIEF: ("scroll-text", "Got the brief"),
    Occasion.PROMPT: ("message-square", "Was prompted"),
    Occasion.FAILURE: ("circle-x", "A command failed"),
    Occasion.SEARCH: ("search", "Searched"),
    Occasion.RECALL: ("book-open", "Recalled"),
    Verdict.HELPED: ("thumbs-up", "Was helped by"),
    Verdict.IRRELEVANT: ("minus", "Had no use for"),
    Verdict.OUTDATED: ("flag", "Flagged as outdated"),
    Verdict.WRONG: ("flag", "Flagged as wrong"),
    "ticket": ("square-kanban", ""),
}


@dataclass(frozen=True)
class Shown:
    step: Step

    @property
    def icon(self) -> str:
        return LOOKS[self.step.kind][0]

    @property
    def words(self) -> str:
        return LOOKS[self.step.kind][1]
