from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from workspaces.access import MemberRequest, requires
from workspaces.models import Role, Workspace
from workspaces.regions import catalogue
from workspaces.relocation import actions
from workspaces.relocation.progress import Progress

MOVES_SHOWN = 5


def situation(workspace: Workspace) -> dict[str, Any]:
    moves = list(workspace.moves.all()[:MOVES_SHOWN])
    return {
        "progress": Progress(moves[0]) if moves and not moves[0].has_ended else None,
        "ended": [move for move in moves if move.has_ended],
        "others": [region for region in catalogue.everywhere() if region.name != workspace.region],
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
    messages.success(request, f"The move to {move.target_region} has begun.")
    return redirect("residency", request.actor.workspace.slug)


@requires(Role.OWNER)
@require_POST
def cancel(request: MemberRequest) -> HttpResponse:
    actions.cancel_move(actor=request.actor)
    messages.success(request, "The move is cancelled. The workspace stays where it is.")
    return redirect("residency", request.actor.workspace.slug)
