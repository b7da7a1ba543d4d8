"""Tickets, over REST."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import AsOrdered, Route, described
from memories.api.serializers import Described, optional, repository, strings
from memories.teamwork.models import Entry, Priority, State, Ticket, Type
from memories.teamwork.tickets import actions, queries
from memories.validation.drafts import TITLE_LIMIT
from workspaces.models import Role
from workspaces.tenancy import scope

ASSIGNEE = "A member's e-mail address or name, `me`, or `nobody`."
AGENT = "A name that tells apart agents which share a run, or a key and a client."

MEMORY_WANTED = (
    "Closed. If it taught something lasting, POST that to memories, and link it here with `memories`."
)


class TicketSerializer(serializers.ModelSerializer[Ticket]):
    id = serializers.CharField(source="__str__", help_text="Such as T-12.")
    domain = serializers.CharField(source="domain.slug")
    author = serializers.CharField(source="author_name")
    assignee = serializers.CharField(source="assignee_name", help_text="Empty while nobody has it.")

    class Meta:
        model = Ticket
        fields = [
            *("id", "title", "body", "type", "priority", "state", "repo", "domain"),
            *("assignee", "agent", "author", "created_at", "updated_at", "closed_at"),
        ]
        read_only_fields = fields


class TicketEntrySerializer(serializers.ModelSerializer[Entry]):
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Entry
        fields = ["author", "client", "change", "comment", "created_at"]
        read_only_fields = fields


class NamedMemorySerializer(Described):
    id = serializers.CharField(source="short_id")
    title = serializers.CharField()


class WholeTicketSerializer(TicketSerializer):
    memories = NamedMemorySerializer(many=True)
    history = TicketEntrySerializer(many=True, source="entries")
    notices = strings(
        default=list, help_text="What was redacted, and on closing the request to record a memory."
    )

    class Meta(TicketSerializer.Meta):
        fields = [*TicketSerializer.Meta.fields, "memories", "history", "notices"]


class TicketFilterSerializer(Described):
    state = serializers.ChoiceField(State.choices, required=False)
    priority = serializers.ChoiceField(Priority.choices, required=False)
    type = serializers.ChoiceField(Type.choices, required=False)
    repo = repository()
    assignee = optional(help_text=ASSIGNEE)
    domain = optional()


class TicketDraftSerializer(TicketFilterSerializer):
    title = serializers.CharField(max_length=TITLE_LIMIT)
    body = optional(max_length=actions.BODY_LIMIT)
    comment = optional(max_length=actions.COMMENT_LIMIT)
    memories = strings(required=False, max_length=actions.MOST_LINKS, help_text="Ids of memories to link.")


class AgentSerializer(Described):
    agent = optional(help_text=AGENT)


class ClaimSerializer(AgentSerializer):
    comment = optional(max_length=actions.COMMENT_LIMIT)


class NextClaimSerializer(ClaimSerializer):
    priority = serializers.ChoiceField(Priority.choices, required=False)
    type = serializers.ChoiceField(Type.choices, required=False)
    repo = repository()
    domain = optional()


class Tickets(ListModelMixin, Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER}
    serializer_class = TicketSerializer  # type: ignore[assignment]
    pagination_class = AsOrdered

    def get_queryset(self) -> QuerySet[Any]:
        return queries.matching(self.request.query_params, actor=self.actor)

    @extend_schema(parameters=[TicketFilterSerializer])
    @described("list_tickets", None, {200: TicketSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists tickets, the most urgent first, and then the oldest."""
        return self.list(request)

    @described("file_ticket", TicketDraftSerializer, {201: WholeTicketSerializer})
    def post(self, request: Request) -> Response:
        """Creates a ticket."""
        return _whole(actions.file_ticket(request.data, actor=self.actor), 201)


class OneTicket(Route):
    rules = {"GET": Role.VIEWER, "PATCH": Role.MEMBER, "DELETE": Role.MEMBER}

    @described("read_ticket", None, {200: WholeTicketSerializer})
    def get(self, request: Request, ticket_id: str) -> Response:
        """Returns one ticket, with its history."""
        return _whole(actions.Changed(queries.find(ticket_id)))

    @described("change_ticket", TicketDraftSerializer, {200: WholeTicketSerializer})
    def patch(self, request: Request, ticket_id: str) -> Response:
        """Changes the given fields of a ticket, adds `comment`, and links `memories`."""
        return _whole(actions.change_ticket(queries.find(ticket_id), request.data, actor=self.actor))

    @described("erase_ticket", None, {204: None})
    def delete(self, request: Request, ticket_id: str) -> Response:
        """Erases a ticket for good. Only whoever filed it, or a curator, can."""
        actions.erase_ticket(queries.find(ticket_id), actor=self.actor)
        return Response(status=204)


class Claim(Route):
    rules = {"POST": Role.MEMBER}

    @described("claim_ticket", ClaimSerializer, {200: WholeTicketSerializer})
    def post(self, request: Request, ticket_id: str) -> Response:
        """Claims a ticket. If several callers claim it at once, one gets 200 and the others 409."""
        return _whole(actions.claim_ticket(queries.find(ticket_id), request.data, actor=self.actor))


class NextClaim(Route):
    rules = {"POST": Role.MEMBER}

    @described("claim_next_ticket", NextClaimSerializer, {200: WholeTicketSerializer})
    def post(self, request: Request) -> Response:
        """Claims the most urgent free ticket that matches; 409 if there is none."""
        return _whole(actions.claim_ticket(None, request.data, actor=self.actor))


class TicketLink(Route):
    rules = {"DELETE": Role.MEMBER}

    @described("unlink_memory", None, {204: None})
    def delete(self, request: Request, ticket_id: str, short_id: str) -> Response:
        """Removes the link between a ticket and a memory."""
        actions.unlink(queries.find(ticket_id), short_id, actor=self.actor)
        return Response(status=204)


def _whole(changed: actions.Changed, status: int = 200) -> Response:
    has_memory = not scope.current().is_held_out
    vars(changed.ticket)["notices"] = changed.notices + [MEMORY_WANTED] * (changed.was_closed and has_memory)
    whole = WholeTicketSerializer(changed.ticket).data
    return Response(whole if has_memory else {**whole, "memories": []}, status=status)
