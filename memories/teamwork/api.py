"""The brief, recall and presence, over REST."""

from typing import Any

from django.db.models import prefetch_related_objects
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import Route, described
from memories.api.serializers import Described, MemorySerializer, optional, repository, strings
from memories.models import CONTENT_FIELDS, Revision
from memories.repositories import names
from memories.teamwork import presence
from memories.teamwork.arguments import read_agent
from memories.teamwork.brief import BUDGET, LEAST_BUDGET, MOST_BUDGET, ask_for_brief
from memories.teamwork.models import Presence
from memories.teamwork.recall import MOST_AT_ONCE, recall
from memories.teamwork.tickets.api import AgentSerializer, TicketSerializer
from memories.validation.drafts import MOST_PATHS, TITLE_LIMIT
from memories.validation.reader import Reader
from workspaces.models import Role


class PresenceSerializer(serializers.ModelSerializer[Presence]):
    person = serializers.CharField(source="author_name")
    run = serializers.UUIDField(source="run_id", allow_null=True)
    ticket = serializers.CharField(allow_null=True, help_text="The one that it has claimed.")
    paths = strings()
    expires_at = serializers.DateTimeField()

    class Meta:
        model = Presence
        fields = [
            *("person", "agent", "client", "run", "task", "ticket"),
            *("repo", "branch", "paths", "seen_at", "expires_at"),
        ]
        read_only_fields = fields


class PresenceListSerializer(Described):
    results = PresenceSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class CheckInSerializer(AgentSerializer):
    task = optional(max_length=TITLE_LIMIT)
    repo = repository()
    branch = optional()
    paths = strings(required=False, max_length=MOST_PATHS)


class OverlapSerializer(Described):
    paths = strings()
    other = PresenceSerializer()


class CheckedInSerializer(Described):
    presence = PresenceSerializer()
    overlaps = OverlapSerializer(many=True)
    notices = strings()


class RepoSerializer(Described):
    repo = repository()


class BriefQuerySerializer(RepoSerializer):
    budget = serializers.IntegerField(min_value=LEAST_BUDGET, max_value=MOST_BUDGET, default=BUDGET)


class BriefSerializer(Described):
    repo = serializers.CharField()
    text = serializers.CharField(help_text="As an agent reads it. Empty when there is nothing to say.")
    tokens = serializers.IntegerField(help_text="An estimate.")
    rules = MemorySerializer(many=True)
    used = MemorySerializer(many=True)
    decisions = MemorySerializer(many=True)
    recent = MemorySerializer(many=True)
    working = PresenceSerializer(many=True)
    tickets = TicketSerializer(many=True)

    def get_fields(self) -> dict[str, Any]:
        """The sections share one serializer, since building its fields takes longer than using them."""
        fields: dict[str, Any] = super().get_fields()
        for name in ("used", "decisions", "recent"):
            fields[name].child = fields["rules"].child
        return fields


class RecallSerializer(Described):
    ids = strings(max_length=MOST_AT_ONCE, help_text="Ids, topics, or `project/*`.")
    revision = serializers.IntegerField(required=False, min_value=1)


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Revision
        fields = ["number", *CONTENT_FIELDS, "author", "created_at"]
        read_only_fields = fields


class RecalledSerializer(Described):
    results = MemorySerializer(many=True)
    next = serializers.URLField(allow_null=True)
    revision = RevisionSerializer(allow_null=True, help_text="The earlier text that was asked for.")
    notices = strings()


class Brief(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema(parameters=[BriefQuerySerializer])
    @described("brief", None, {200: BriefSerializer})
    def get(self, request: Request) -> Response:
        """Returns the brief: what an agent should know when it starts in a repository."""
        brief: Any = ask_for_brief(request.query_params, actor=self.actor)
        prefetch_related_objects(brief.memories, "predecessors")
        return Response(BriefSerializer(brief).data)


class Recall(Route):
    rules = {"POST": Role.VIEWER}

    @described("recall", RecallSerializer, {200: RecalledSerializer})
    def post(self, request: Request) -> Response:
        """Returns several memories by id or topic, or with `revision` an earlier text of one."""
        recalled = recall(request.data, actor=self.actor)
        prefetch_related_objects(recalled.memories, "predecessors")
        listing: Any = vars(recalled) | {"results": recalled.memories, "next": None}
        return Response(RecalledSerializer(listing).data)


class Working(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER, "DELETE": Role.MEMBER}

    @extend_schema(parameters=[RepoSerializer])
    @described("list_presence", None, {200: PresenceListSerializer})
    def get(self, request: Request) -> Response:
        """Lists the agents that are working now, the latest first."""
        repo = names.known_repo(Reader(request.query_params).repo())
        listing: Any = {"results": presence.with_tickets(presence.live(repo)), "next": None}
        return Response(PresenceListSerializer(listing).data)

    @described("check_in", CheckInSerializer, {200: CheckedInSerializer})
    def post(self, request: Request) -> Response:
        """Says what you are working on, and returns who else is working on the same files."""
        checked_in: Any = presence.check_in(request.data, actor=self.actor)
        return Response(CheckedInSerializer(checked_in).data)

    @extend_schema(parameters=[AgentSerializer])
    @described("leave", None, {204: None})
    def delete(self, request: Request) -> Response:
        """Says that you have stopped working."""
        presence.leave(agent=read_agent(Reader(request.query_params)), actor=self.actor)
        return Response(status=204)
