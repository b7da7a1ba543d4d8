"""Joins the apps, which do not import each other. `workspaces/adapter.py` says what each method is for."""

from django.http import HttpRequest, HttpResponse

from billing.actions import limits
from memories.actions import quota
from memories.actions.forgetting import forget_mentions, forget_searches, forget_signatures
from memories.actions.unwriting import erase_writing
from memories.insights.forgetting import forget_questions
from memories.search.arranging import arrange
from memories.teamwork.forgetting import forget_work
from memories.transfer.forgetting import forget_imports
from workspaces.adapter import Adapter
from workspaces.erasure.models import Erasure
from workspaces.guards import not_closed, not_deleted
from workspaces.models import Membership, Workspace
from workspaces.signon.guards import confined, held, required, second_factor


class WorkspaceAdapter(Adapter):
    def guard(self, request: HttpRequest, membership: Membership) -> HttpResponse | None:
        # First whether the session is this member's at all, and then what the workspace asks of it.
        return (
            confined(request, membership)
            or held(request, membership)
            or not_deleted(request, membership)
            or not_closed(request, membership)
            or required(request, membership)
            or second_factor(request, membership)
        )

    def plan_name(self, workspace: Workspace) -> str:
        return limits.applied_plan(workspace)

    def update_plan(self, workspace: Workspace) -> None:
        limits.follow(workspace)

    def count_memories(self) -> int:
        return quota.count()

    def update_indexes(self) -> None:
        arrange()

    def erase_person(self, erasure: Erasure) -> None:
        forget_imports(erasure)
        forget_questions(erasure)
        forget_work(erasure)
        erase_writing(erasure)
        forget_searches(erasure)
        forget_mentions(erasure)
        # Last, since the others find their work by the signatures.
        forget_signatures(erasure)
