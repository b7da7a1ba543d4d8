"""One SCIM request and its answer, by way of scim2-server."""

import re
from http import HTTPStatus
from typing import Any

import scim2_models as scim
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from scim2_models import PatchOp, PatchOperation, Resource, ResourceType, SCIMException, path
from scim2_server.conditions import Conditions
from scim2_server.handler import ScimHandler
from scim2_server.requests import ScimRequest
from scim2_server.responses import ScimResponse
from scim2_server.service import ScimService

from workspaces.actions import seats
from workspaces.errors import Refusal, Unauthenticated
from workspaces.scim import schema
from workspaces.scim.actions import NameTaken
from workspaces.scim.api import authenticate
from workspaces.scim.storage import Directory

Op = PatchOperation.Op

FILTER_LIMIT = 2000
# Entra asks about a user's manager without naming the extension that has the attribute.
BARE_MANAGER = re.compile(r'^(id eq "[^"]*" and )manager(?= eq )')


def _patch_group(group: schema.Group, patch: "PatchOp[Any]") -> bool:
    """Adds and removes members by id, as operations on a set. Returns whether the group changed.

    The library tests each member against each id, which takes over a second for ten ids in a group of 5,000.
    """
    has_changed = False
    for operation in patch.operations or []:
        ids = _named_members(operation)
        if ids is None:
            has_changed |= patch.model_copy(update={"operations": [operation]}).patch(group)
            continue
        before = group.members or []
        if operation.op == Op.remove:
            after = [member for member in before if member.value not in ids]
        else:
            after = [
                *before,
                *(schema.Member(value=new) for new in ids - {member.value for member in before} if new),
            ]
        has_changed |= len(after) != len(before)
        group.members = after
    return has_changed


def _named_members(operation: "PatchOperation[Any]") -> set[str] | None:
    """The ids that the operation adds or removes, or None if it does anything else."""
    target = operation.path.ast if operation.path else None
    match operation.op, target, operation.value:
        case Op.add | Op.remove, path.AttrPath(name, None), list(entries) if name.lower() == "members":
            ids = [entry.get("value") if isinstance(entry, dict) else None for entry in entries]
            return set(map(str, ids)) if all(isinstance(one, str) for one in ids) else None
        case Op.remove, path.ValuePath(
            path.AttrPath("members"), path.Comparison(by, "eq", str(one)), None
        ), _:
            return {one} if by.attr == "value" else None
    return None


class Service(ScimService):
    def read_search(
        self, resource_types: list[ResourceType], payload: Any
    ) -> tuple[scim.SearchRequest[Any], Any]:
        if isinstance(payload, dict):
            payload = {
                name: _prepare_filter(value) if name.lower() == "filter" and isinstance(value, str) else value
                for name, value in payload.items()
            }
        return super().read_search(resource_types, payload)

    def apply_patch(
        self, current: Resource[Any], patch_op: "PatchOp[Any]", conditions: Conditions
    ) -> Resource[Any] | None:
        if not isinstance(current, schema.Group):
            return super().apply_patch(current, patch_op, conditions)
        self.check_preconditions(current, "PATCH", conditions)
        return current if _patch_group(current, patch_op) else None

    def patch_response(
        self, base_url: str, resource: Resource[Any], response_parameters: scim.ResponseParameters[Any]
    ) -> ScimResponse:
        """Okta and Entra both show a user coming back whole, and a group, which may be large, not at all."""
        is_asked_for = response_parameters.attributes or response_parameters.excluded_attributes
        if isinstance(resource, schema.Group) and resource.meta and not is_asked_for:
            return ScimResponse(HTTPStatus.NO_CONTENT, headers={"ETag": str(resource.meta.version)})
        return self.replacement_response(base_url, resource, response_parameters)


def _prepare_filter(text: str) -> str:
    if len(text) > FILTER_LIMIT:
        raise scim.InvalidFilterException(detail=f"The filter is over {FILTER_LIMIT} characters.")
    return BARE_MANAGER.sub(rf"\1{schema.EnterpriseUser.__schema__}:manager.value", text)


SERVICE = Service(schema.PROVIDER)


def respond(request: HttpRequest, base_url: str, path: str) -> HttpResponse:
    try:
        answer = _handle(request, base_url, path)
    except Refusal as refusal:
        answer = SERVICE.error_response(_translate(refusal))
    except SCIMException as error:
        answer = SERVICE.error_response(error)
    if answer.body is None:
        return HttpResponse(status=answer.status, headers=answer.headers)
    content_type = answer.headers.pop("Content-Type")
    return JsonResponse(answer.body, status=answer.status, headers=answer.headers, content_type=content_type)


def _handle(request: HttpRequest, base_url: str, path: str) -> ScimResponse:
    actor = authenticate(request)
    handler = ScimHandler(SERVICE, Directory(actor))
    query = {name: request.GET.getlist(name)[-1] for name in request.GET}
    asked = ScimRequest(str(request.method), base_url, f"/{path}", query, request.headers, request.body)
    if request.method == "GET" or path.endswith(".search"):
        return handler.handle(asked)
    # A change reads, applies and writes. Providers send several at once, and none may undo another.
    with seats.telling_admins(), transaction.atomic():
        seats.lock(actor.workspace)
        return handler.handle(asked)


def _translate(refusal: Refusal) -> SCIMException:
    if isinstance(refusal, Unauthenticated):
        return scim.UnauthorizedException(detail=str(refusal))
    if isinstance(refusal, NameTaken):
        return scim.UniquenessException(detail=str(refusal))
    # A plain 400, since to a provider 409 means "exists already" and 403 a bad token.
    return SCIMException(detail=str(refusal))
