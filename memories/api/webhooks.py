"""Events from GitHub and GitLab. They carry no key: the repository's own secret vouches for them."""

import hmac
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from django.http import HttpRequest, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from memories.actions import syncing
from memories.actions.repositories import webhook_secret
from memories.intake.documents import read_json
from memories.models import Repository
from memories.teamwork.outcomes import forges
from workspaces import scope
from workspaces.access import Rule, declare
from workspaces.actors import Actor
from workspaces.errors import Denied, Missing, Refusal
from workspaces.models import Workspace

PUSH_EVENTS = ("push", "Push Hook")
NO_SUCH_WEBHOOK = "There is no such webhook. An admin of the workspace can make one in its settings."


@csrf_exempt
@require_POST
def webhook(request: HttpRequest, workspace_id: UUID, repository_id: UUID) -> JsonResponse:
    try:
        workspace = Workspace.objects.filter(pk=workspace_id).first()
        if workspace is None:
            raise Missing(NO_SUCH_WEBHOOK)
        with scope.enter(Actor.system(workspace)):
            return JsonResponse(_deliver(request, repository_id))
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status, headers=refusal.headers)


declare(webhook, Rule.SIGNATURE)
vars(webhook)["body_megabytes"] = 20


def _deliver(request: HttpRequest, repository_id: UUID) -> dict[str, Any]:
    """What is of no use is still a success, since forges switch off a webhook that keeps failing."""
    repository = Repository.objects.filter(pk=repository_id).first()
    if repository is None or not repository.has_webhook:
        raise Missing(NO_SUCH_WEBHOOK)
    if not _is_signed(request, webhook_secret(repository)):
        raise Denied("The signature or token is missing or wrong. Give the forge this webhook's secret.")
    answer: dict[str, Any] = {
        "ignored": "The webhook works. Only pushes, checks and pull or merge requests change anything.",
        "notices": [],
    }
    hooked, repository = repository, repository.present
    event = request.headers.get("X-GitHub-Event") or request.headers.get("X-Gitlab-Event", "push")
    if event in forges.READERS:
        answer["ignored"] = forges.receive(repository, event, _payload(request.body))
    elif event in PUSH_EVENTS:
        synced = syncing.receive_push(repository, _payload(request.body))
        answer = {"ignored": synced.ignored, "notices": synced.notices}
    syncing.note_delivery(hooked)
    return answer


def _is_signed(request: HttpRequest, secret: str) -> bool:
    if signature := request.headers.get("X-Hub-Signature-256"):
        digest = hmac.new(secret.encode(), request.body, "sha256").hexdigest()
        return constant_time_compare(signature, f"sha256={digest}")
    return constant_time_compare(request.headers.get("X-Gitlab-Token", ""), secret)


def _payload(body: bytes) -> Any:
    """GitHub's default is a form with the JSON in its one field."""
    if body.startswith(b"payload="):
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    return read_json(body)
