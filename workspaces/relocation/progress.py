"""A move in words, for the page and the command alike."""

from dataclasses import dataclass
from datetime import timedelta

from workspaces.regions import catalogue
from workspaces.relocation.models import Move, Stage

# Longer than the sweeps and a few turns of other work take.
OVERDUE = {Stage.WAITING: timedelta(seconds=20), Stage.INDEXING: timedelta.max}
USUALLY_OVERDUE = timedelta(minutes=1)
# Where on the bar a stage starts, and how much of it the stage's rows fill.
SHARES = {
    Stage.COPYING: (0.05, 0.45),
    Stage.CHECKING: (0.5, 0.2),
    Stage.INDEXING: (0.7, 0),
    Stage.OPENING: (0.85, 0),
    Stage.ERASING: (0.85, 0.15),
}


@dataclass(frozen=True)
class Progress:
    move: Move

    @property
    def share(self) -> float:
        start, width = SHARES.get(Stage(self.move.stage), (0.02, 0))
        return start + width * min(self.move.rows_done / max(self.move.rows, 1), 1)

    @property
    def counted(self) -> str:
        done = self.move.rows_done
        return f"{done:,} of {max(done, self.move.rows):,} rows" if done else ""

    @property
    def warning(self) -> str:
        move = self.move
        if move.obstacle or move.has_ended:
            return move.obstacle
        if move.idle_for < OVERDUE.get(Stage(move.stage), USUALLY_OVERDUE):
            return ""
        regions = " and ".join(str(catalogue.get(name)) for name in move.needs)
        databases = "databases of both" if len(move.needs) > 1 else "database of"
        return f"No worker is taking this move. It needs one that has the {databases} {regions}."
