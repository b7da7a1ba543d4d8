"""What all REST routes share: the key, the rule, the scope, lists and the schema."""

from contextlib import ExitStack
from datetime import datetime
from typing import IO, Any, ClassVar

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import pagination, parsers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import exception_handler

from memories.actions.learn import is_as_member
from memories.api.serializers import ErrorSerializer
from memories.models import Memory
from memories.repositories import identity
from memories.review.models import with_concerns
from memories.search.actions import HELD_OUT
from memories.teamwork.runs import attribution
from memories.validation.reader import Reader, read_json
from workspaces.auth import bearer
from workspaces.auth.limits import megabytes_for
from workspaces.errors import Denied, Invalid, Refusal
from workspaces.models import Role
from workspaces.tenancy import scope, sharing
from workspaces.tenancy.actors import Actor

ERRORS = {
    400: "Something in the request is wrong; `field` names it where it can.",
    401: "The key is missing, unknown, expired or revoked.",
    403: "The key may not do this.",
    404: "What it names does not exist, or the key may not see it.",
    409: "It does not fit the present state, or the workspace is at a limit of its plan.",
    413: "The body is over {megabytes} MB.",
    429: "The key is over its requests a minute, or the workspace has too much bulk work under way.",
    503: "The workspace's region cannot be reached, or the workspace is being moved.",
}
NOT_FOR_ADMINISTRATION = (
    "This needs a key that was made for administration: on the Connect page, or by `provision --admin`."
)
ONLY_FOR_CHANGES = {409}
TEMPORARY = {429, 503}
RETRY_AFTER = {"description": "Seconds until it is worth trying again.", "schema": {"type": "integer"}}

# The routes that a held-out run may call. Each is closed unless named here, so a new one cannot leak.
# By the first part of the path: these give no memory, or their actions withhold it.
OPEN = {
    *("search", "recall", "brief", "hooks", "presence", "tickets", "status", "sync", "imports"),
    *("outcomes", "holdout", "prices", "worth"),
}
LEARNING = {("POST", "memories"), ("POST", "memories/bulk")}
LISTS = {("GET", "memories"), ("GET", "review")}


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail"}`, with `field` when one is to blame."""
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        name, problems = next(iter(error.detail.items()))
        error = Invalid(f"{name}: {' '.join(map(str, problems))}", field=str(name))
    if not isinstance(error, Refusal):
        return exception_handler(error, context)
    field = {"field": error.field} if isinstance(error, Invalid) and error.field else {}
    return Response({"detail": str(error), **field}, status=error.status, headers=error.headers)


class RouteSchema(AutoSchema):
    view: Any

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            role = operation["x-least-role"] = self.view.rules[self.method].value
            needs = f"{role}, with a key made for administration" if self.view.needs_admin_key else role
            operation["description"] = f"{operation.get('description', '')}\n\nLeast role: {needs}.".strip()
            statuses = ERRORS.keys() - (ONLY_FOR_CHANGES if self.method == "GET" else set())
            operation["responses"] |= {str(status): self._error(status) for status in sorted(statuses)}
        return operation

    def _error(self, status: int) -> dict[str, Any]:
        shape = self.resolve_serializer(ErrorSerializer(), "response").ref
        return {
            "description": ERRORS[status].format(megabytes=megabytes_for(self.view)),
            "content": {"application/json": {"schema": shape}},
        } | ({"headers": {"Retry-After": RETRY_AFTER | {"required": True}}} if status in TEMPORARY else {})


def query_parameters(view: Any) -> list[str]:
    """The names that the schema gives for a route's GET: its filters, its own, and those of its pages."""
    names = list(view.filterset_class.base_filters) if hasattr(view, "filterset_class") else []
    # `extend_schema` leaves its arguments in a subclass of the schema.
    schema = view.get.kwargs["schema"]()
    schema.view, schema.method = view, "GET"
    for declared in schema.get_override_parameters():
        names += [declared.name] if isinstance(declared, OpenApiParameter) else list(declared().fields)
    if view.paginator:
        names += [parameter["name"] for parameter in view.paginator.get_schema_operation_parameters(view)]
    return list(dict.fromkeys(names))


class EmptyList(APIException):
    """Ends the request before its route has read anything."""

    status_code = 200

    def __init__(self) -> None:
        self.detail: Any = {"results": [], "next": None, "notices": [HELD_OUT]}


def _admit_held_out(request: Request) -> None:
    call = str(request.method), request.path.partition("/api/v1/")[2]
    if call in LISTS:
        raise EmptyList
    if call not in LEARNING and call[1].partition("/")[0] not in OPEN:
        raise Denied(HELD_OUT)


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        return read_json(stream.read())


class AlwaysJSON(DefaultContentNegotiation):
    """There is one format, so `curl -d` works without headers."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Listing(pagination.BasePagination):
    """The shape of every list: `{"results", "next"}`."""

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})  # type: ignore[attr-defined]

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        link = {"type": ["string", "null"], "format": "uri"}
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": link},
        }


class NewestFirst(Listing, pagination.CursorPagination):
    """By cursor, so that writing while paging neither skips nor repeats."""

    ordering = ("-created_at", "id")
    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 500

    def decode_cursor(self, request: Request) -> pagination.Cursor | None:
        cursor = super().decode_cursor(request)
        try:
            if cursor and cursor.position is not None:
                datetime.fromisoformat(str(cursor.position))
        except ValueError:
            raise Invalid("That cursor is not from a list's `next`.", field="cursor") from None
        return cursor


class AsOrdered(Listing, pagination.LimitOffsetPagination):
    default_limit = 50
    max_limit = 500


class NewestOrSorted(NewestFirst):
    """A cursor needs an order in which no row moves, so any other goes by offset."""

    by_offset: AsOrdered | None = None

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        self.by_offset = AsOrdered() if request.query_params.get("sort") else None
        paginate = self.by_offset.paginate_queryset if self.by_offset else super().paginate_queryset
        return paginate(queryset, request, view)

    def get_next_link(self) -> str | None:
        return self.by_offset.get_next_link() if self.by_offset else super().get_next_link()


class Route(GenericAPIView[Memory]):
    # Serializers only describe requests. The actions check them, by the same rules as for MCP.
    # A docstring here would be shown as the description of any method that lacks one.

    # The least role for each method; a method without one is not served.
    rules: ClassVar[dict[str, Role]]
    needs_admin_key: ClassVar[bool] = False
    # Those that do bulk work; `workspaces.tenancy.sharing` says what follows.
    heavy_methods: ClassVar[tuple[str, ...]] = ()
    actor: Actor

    schema = RouteSchema()
    parser_classes = [JSONParser]
    content_negotiation_class = AlwaysJSON
    pagination_class: Any = None
    queryset = Memory.objects.all()

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._exits:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        caller = self._exits.enter_context(scope.enter(bearer.authenticate(request)))
        sharing.admit(request, caller.workspace.pk)
        caller = identity.locate(caller, request.headers)
        self.actor = self._exits.enter_context(scope.enter(attribution.tie(caller, request.headers)))
        if request.method not in self.rules:
            self.http_method_not_allowed(request)
        self.actor.require(self.rules[str(request.method)])
        if self.needs_admin_key and not (self.actor.key and self.actor.key.is_admin):
            raise Denied(NOT_FOR_ADMINISTRATION)
        if request.method == "GET" and request.query_params:
            self._refuse_unknown_filters(request)
        if self.actor.is_held_out:
            _admit_held_out(request)

    def listing(self, rows: Any, shape: type[BaseSerializer[Any]]) -> Response:
        return self.get_paginated_response(shape(self.paginate_queryset(rows), many=True).data)

    @property
    def writer(self) -> Actor:
        """`lore` says when an agent runs it: as over MCP, a curator's key then has a member's rights."""
        return self.actor.as_agent() if is_as_member(Reader(self.request.data).arguments) else self.actor

    def _refuse_unknown_filters(self, request: Request) -> None:
        """A list that ignored one would pass for a filtered list. The schema says which there are."""
        known = query_parameters(self)
        if known and (unknown := [name for name in request.query_params if name not in known]):
            raise Invalid(
                f"{unknown[0][:80]} is not a parameter of this route. It takes: {', '.join(known)}.",
                field=unknown[0][:80],
            )


def described(name: str, request: Any, responses: dict[int, Any]) -> Any:
    return extend_schema(name, request=request, responses=responses)


def for_listing(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    return with_concerns(memories).select_related("successor").prefetch_related("predecessors")


def extended(memory: Memory, **extra: Any) -> Memory:
    """Adds what only this answer knows, the way a query's annotation would."""
    vars(memory).update(extra)
    return memory
