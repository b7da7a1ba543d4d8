"""MCP over HTTP: stateless, one JSON answer to each POST."""

import logging
from typing import Any

import mcp_types as mcp
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port, validate_host
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from memories.mcp import protocol
from memories.mcp.protocol import Call, ProtocolError, toolset
from memories.validation.reader import read_json
from workspaces import log_context
from workspaces.auth import bearer
from workspaces.auth.access import declare
from workspaces.errors import Denied, Invalid, Refusal
from workspaces.models import Role
from workspaces.oauth import addresses
from workspaces.tenancy import outages, regions, scope, sharing
from workspaces.tenancy.actors import Actor

logger = logging.getLogger(__name__)

# A batch counts once against the rate limit.
MOST_IN_A_BATCH = 20


@csrf_exempt
@require_POST
def _with_oauth(request: HttpRequest) -> HttpResponse:
    response = _serve(request, resource=addresses.resource())
    if response.status_code == 401:
        error = "invalid_token" if "Authorization" in request.headers else ""
        response["WWW-Authenticate"] = addresses.challenge(request, error)
    return response


@csrf_exempt
@require_POST
def _keys_only(request: HttpRequest) -> HttpResponse:
    """For clients that ignore their configured key once a server offers OAuth."""
    return _serve(request, resource=None)


endpoint = declare(_with_oauth, Role.VIEWER)
key_endpoint = declare(_keys_only, Role.VIEWER)


def _serve(request: HttpRequest, *, resource: str | None) -> HttpResponse:
    try:
        _check_origin(request)
        actor = bearer.authenticate(request, resource=resource)
        sharing.admit(request, actor.workspace.pk)
        body = read_json(request.body)
    except Invalid as refusal:
        return _refuse(mcp.PARSE_ERROR, refusal)
    except Refusal as refusal:
        return _refuse(mcp.INVALID_REQUEST, refusal)

    if not isinstance(body, list):
        reply, status = _reply(request, body, actor)
        return _json(reply, status, _advice(request, status)) if reply else HttpResponse(status=202)
    is_batching_version = (
        request.headers.get("MCP-Protocol-Version", protocol.LEGACY[0]) == protocol.LEGACY[0]
    )
    if not is_batching_version or not 0 < len(body) <= MOST_IN_A_BATCH:
        limit = f"Only {protocol.LEGACY[0]} has batches, of 1 to {MOST_IN_A_BATCH} messages."
        return _refuse(mcp.INVALID_REQUEST, Invalid(limit))
    replies = [reply for message in body if (reply := _reply(request, message, actor)[0])]
    return _json(replies, 200) if replies else HttpResponse(status=202)


def _reply(request: HttpRequest, message: Any, actor: Actor) -> tuple[dict[str, Any] | None, int]:
    head = {"jsonrpc": "2.0", "id": protocol.request_id(message)}
    try:
        call = protocol.read(message, request.headers)
        if call is None:
            return None, 202
        _check_scope(request, call, actor)
        with scope.enter(bearer.introduce(request, call.client, actor=actor)) as caller:
            return head | {"result": protocol.answer(call, caller, request)}, 200
    except ProtocolError as error:
        return head | {"error": error.error}, error.status
    except Exception as error:
        if outage := outages.explain(error):
            return head | {"error": {"code": mcp.INTERNAL_ERROR, "message": str(outage)}}, outage.status
        logger.exception("An MCP call failed.")
        advice = (
            f"Teamlore could not answer (request id {log_context.current().request_id}). "
            "Try again shortly; the same memory is never stored twice."
        )
        return head | {"error": {"code": mcp.INTERNAL_ERROR, "message": advice}}, 500


def _advice(request: HttpRequest, status: int) -> dict[str, str]:
    if status == 403:
        return {"WWW-Authenticate": addresses.challenge(request, "insufficient_scope")}
    return {"Retry-After": str(regions.RETRY_SECONDS)} if status == 503 else {}


def _check_scope(request: HttpRequest, call: Call, actor: Actor) -> None:
    """A 403 makes the client ask its person for more. Where that cannot help, the tool refuses instead."""
    tools = toolset(request)
    tool = tools.get(str(call.params.get("name"))) if call.method == "tools/call" else None
    if tool and bearer.could_be_granted(tool.rule, actor=actor):
        advice = "This agent was allowed to read only. Sign in again and choose “Read and write”."
        raise ProtocolError(mcp.INVALID_REQUEST, advice, status=403)


def _check_origin(request: HttpRequest) -> None:
    """A page on another site must not reach a server on the reader's own network."""
    if (origin := request.headers.get("Origin")) is None:
        return
    host, _ = split_domain_port(origin.partition("://")[2])
    if not host or not validate_host(host, settings.ALLOWED_HOSTS):
        raise Denied("Requests from that origin are not accepted.")


def _refuse(code: int, refusal: Refusal) -> HttpResponse:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": str(refusal)}}
    return _json(body, refusal.status, refusal.headers)


def _json(body: Any, status: int, headers: dict[str, str] | None = None) -> HttpResponse:
    return JsonResponse(body, status=status, headers=headers, safe=False)
