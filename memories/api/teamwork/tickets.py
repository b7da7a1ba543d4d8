from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import AsOrdered, Route
from memories.api.teamwork import serializers
from memories.api.teamwork.serializers import WholeTicketSerializer
from memories.api.views import described
from memories.teamwork.tickets import actions, finding
from workspaces import scope
from workspaces.models import Role

LESSON_WANTED = (
    "Closed. If it taught something lasting, POST that to memories, and link it here with `memories`."
)


class Tickets(ListModelMixin, Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER}
    serializer_class = serializers.TicketSerializer  # type: ignore[assignment]
    pagination_class = AsOrdered

    def get_queryset(self) -> QuerySet[Any]:
        return finding.matching(self.request.query_params, actor=self.actor)

    @extend_schema(parameters=[serializers.TicketFilterSerializer])
    @described("list_tickets", None, {200: serializers.TicketSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """The most urgent first, and among equals the oldest."""
        return self.list(request)

    @described("file_ticket", serializers.TicketDraftSerializer, {201: WholeTicketSerializer})
    def post(self, request: Request) -> Response:
        return _whole(actions.file_ticket(request.data, actor=self.actor), 201)


class OneTicket(Route):
    rules = {"GET": Role.VIEWER, "PATCH": Role.MEMBER, "DELETE": Role.MEMBER}

    @described("read_ticket", None, {200: WholeTicketSerializer})
    def get(self, request: Request, ticket_id: str) -> Response:
        return _whole(actions.Changed(finding.find(ticket_id)))

    @described("change_ticket", serializers.TicketDraftSerializer, {200: WholeTicketSerializer})
    def patch(self, request: Request, ticket_id: str) -> Response:
        """Changes the given fields, adds `comment`, and links `memories`. Its domain stays."""
        return _whole(actions.change_ticket(finding.find(ticket_id), request.data, actor=self.actor))

    @described("erase_ticket", None, {204: None})
    def delete(self, request: Request, ticket_id: str) -> Response:
        """For whoever filed it, and curators."""
        actions.erase_ticket(finding.find(ticket_id), actor=self.actor)
        return Response(status=204)


class Claim(Route):
    rules = {"POST": Role.MEMBER}

    @described("claim_ticket", serializers.ClaimSerializer, {200: WholeTicketSerializer})
    def post(self, request: Request, ticket_id: str) -> Response:
        """Of several who claim one ticket, one gets 200 and the others 409."""
        return _whole(actions.claim_ticket(finding.find(ticket_id), request.data, actor=self.actor))


class NextClaim(Route):
    rules = {"POST": Role.MEMBER}

    @described("claim_next_ticket", serializers.NextClaimSerializer, {200: WholeTicketSerializer})
    def post(self, request: Request) -> Response:
        """Claims the most urgent free ticket that matches; 409 if there is none."""
        return _whole(actions.claim_ticket(None, request.data, actor=self.actor))


class TicketLink(Route):
    rules = {"DELETE": Role.MEMBER}

    @described("unlink_memory", None, {204: None})
    def delete(self, request: Request, ticket_id: str, short_id: str) -> Response:
        actions.unlink(finding.find(ticket_id), short_id, actor=self.actor)
        return Response(status=204)


def _whole(changed: actions.Changed, status: int = 200) -> Response:
    has_memory = not scope.current().is_held_out
    vars(changed.ticket)["notices"] = changed.notices + [LESSON_WANTED] * (changed.was_closed and has_memory)
    whole = WholeTicketSerializer(changed.ticket).data
    return Response(whole if has_memory else {**whole, "memories": []}, status=status)
