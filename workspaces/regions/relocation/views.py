"""The Residency page's part about moving."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from workspaces.auth.access import MemberRequest, done, requires
from workspaces.models import Role, Workspace
from workspaces.regions.relocation import actions
from workspaces.regions.relocation.models import Move, Stage
from workspaces.tenancy.regions import everywhere, get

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

MOVES_SHOWN = 5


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
        regions = " and ".join(str(get(name)) for name in move.needs)
        databases = "databases of both" if len(move.needs) > 1 else "database of"
        return f"No worker is taking this move. It needs one that has the {databases} {regions}."


def situation(workspace: Workspace) -> dict[str, Any]:
    moves = list(workspace.moves.all()[:MOVES_SHOWN])
    return {
        "progress": Progress(moves[0]) if moves and not moves[0].has_ended else None,
        "ended": [move for move in moves if move.has_ended],
        "others": [region for region in everywhere() if region.name != workspace.region],
    }


@requires(Role.ADMIN)
def progress(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    if not request.htmx:
        return redirect("residency", workspace.slug)
    present = situation(workspace)["progress"]
    # The rest of the page speaks of the region too.
    if present is None or request.GET.get("shown") != workspace.region:
        return HttpResponseClientRefresh()
    return render(request, "relocation/_progress.html", {"progress": present})


@requires(Role.OWNER)
@require_POST
def start(request: MemberRequest) -> HttpResponse:
    move = actions.start_move(request.POST.get("region", ""), actor=request.actor)
    return done(request, f"The move to {move.target_region} has begun.", "residency")


@requires(Role.OWNER)
@require_POST
def cancel(request: MemberRequest) -> HttpResponse:
    actions.cancel_move(actor=request.actor)
    return done(request, "The move is cancelled. The workspace stays where it is.", "residency")
