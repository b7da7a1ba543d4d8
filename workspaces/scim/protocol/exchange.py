"""One request and its answer."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from scim2_models import SCIMException, UnauthorizedException, UniquenessException
from scim2_server.handler import ScimHandler
from scim2_server.requests import ScimRequest
from scim2_server.responses import ScimResponse

from workspaces.actions import seats
from workspaces.errors import Refusal, Unauthenticated
from workspaces.scim.actions.groups import NameTaken
from workspaces.scim.bearer import authenticate
from workspaces.scim.protocol.schema import PROVIDER
from workspaces.scim.protocol.service import Service
from workspaces.scim.protocol.storage import Directory

SERVICE = Service(PROVIDER)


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
        return UnauthorizedException(detail=str(refusal))
    if isinstance(refusal, NameTaken):
        return UniquenessException(detail=str(refusal))
    # A plain 400, since to a provider 409 means "exists already" and 403 a bad token.
    return SCIMException(detail=str(refusal))
