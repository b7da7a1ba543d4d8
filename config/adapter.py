"""Joins the apps, which do not import each other. `workspaces/adapter.py` says what each method is for."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse

from billing.actions import plans
from memories.actions import lifecycle
from memories.actions.erase_person import erase_writing, forget_mentions, forget_searches, forget_signatures
from memories.curation.actions import forget_curating
from memories.inbox.actions import forget_talk
from memories.insights.retention import forget_questions
from memories.search.hnsw import rebuild
from memories.teamwork.erase_person import forget_work
from memories.teamwork.webhooks import receive_held
from memories.transfer.erase_person import forget_imports
from workspaces.adapter import Adapter
from workspaces.auth.access import not_closed, not_deleted
from workspaces.erasure.models import Erasure
from workspaces.models import Membership, Workspace
from workspaces.sso.guards import confined, held, required, second_factor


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
        return plans.applied_plan(workspace)

    def update_plan(self, workspace: Workspace) -> None:
        plans.follow(workspace)

    def count_memories(self) -> int:
        return lifecycle.count_live()

    def update_indexes(self) -> None:
        rebuild()

    def receive_webhook(self, repository_id: UUID, event: str, body: bytes) -> None:
        receive_held(repository_id, event, body)

    def erase_person(self, erasure: Erasure) -> None:
        forget_imports(erasure)
        forget_questions(erasure)
        forget_work(erasure)
        forget_curating(erasure)
        forget_talk(erasure)
        erase_writing(erasure)
        forget_searches(erasure)
        forget_mentions(erasure)
        # Last, since the others find their work by the signatures.
        forget_signatures(erasure)
