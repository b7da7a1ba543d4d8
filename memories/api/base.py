"""What all REST routes share: the key, the rule, the scope, and lists."""

from contextlib import ExitStack
from datetime import datetime
from typing import IO, Any, ClassVar

from django.http import HttpRequest, HttpResponseBase
from rest_framework import pagination, parsers
from rest_framework.generics import GenericAPIView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api import withholding
from memories.api.schema import RouteSchema, query_parameters
from memories.intake.documents import read_json
from memories.models import Memory
from memories.repositories import identity
from memories.teamwork import tying
from workspaces import bearer, scope
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Role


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


class Route(GenericAPIView[Memory]):
    """Serializers only describe requests. The actions check them, by the same rules as for MCP."""

    # The least role for each method; a method without one is not served.
    rules: ClassVar[dict[str, Role]]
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
        caller = identity.locate(caller, request.headers)
        self.actor = self._exits.enter_context(scope.enter(tying.tie(caller, request.headers)))
        if request.method not in self.rules:
            self.http_method_not_allowed(request)
        self.actor.require(self.rules[str(request.method)])
        if request.method == "GET" and request.query_params:
            self._refuse_unknown_filters(request)
        if self.actor.is_held_out:
            withholding.admit(request)

    def _refuse_unknown_filters(self, request: Request) -> None:
        """A list that ignored one would pass for a filtered list. The schema says which there are."""
        known = query_parameters(self)
        if known and (unknown := [name for name in request.query_params if name not in known]):
            raise Invalid(
                f"{unknown[0][:80]} is no parameter of this route. It takes: {', '.join(known)}.",
                field=unknown[0][:80],
            )
