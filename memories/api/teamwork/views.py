from typing import Any

from django.db.models import prefetch_related_objects
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from memories.actions import lookup
from memories.api.base import Route
from memories.api.teamwork import serializers
from memories.api.views import described
from memories.intake.reader import Reader
from memories.teamwork import presence
from memories.teamwork.arguments import read_agent
from memories.teamwork.brief.giving import ask_for_brief
from memories.teamwork.recalling import recall
from workspaces.models import Role


class Brief(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema(parameters=[serializers.BriefQuerySerializer])
    @described("brief", None, {200: serializers.BriefSerializer})
    def get(self, request: Request) -> Response:
        """What an agent should know before it starts in a repository, within a budget of tokens."""
        brief: Any = ask_for_brief(request.query_params, actor=self.actor)
        prefetch_related_objects(brief.memories, "predecessors")
        return Response(serializers.BriefSerializer(brief).data)


class Recall(Route):
    rules = {"POST": Role.VIEWER}

    @described("recall", serializers.RecallSerializer, {200: serializers.RecalledSerializer})
    def post(self, request: Request) -> Response:
        """Several memories by id or topic, or with `revision` the earlier text of one."""
        recalled = recall(request.data, actor=self.actor)
        prefetch_related_objects(recalled.memories, "predecessors")
        listing: Any = vars(recalled) | {"results": recalled.memories, "next": None}
        return Response(serializers.RecalledSerializer(listing).data)


class Working(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER, "DELETE": Role.MEMBER}

    @extend_schema(parameters=[serializers.RepoSerializer])
    @described("list_presence", None, {200: serializers.PresenceListSerializer})
    def get(self, request: Request) -> Response:
        """Who is working right now, the latest first."""
        repo = lookup.known_repo(Reader(request.query_params).repo())
        listing: Any = {"results": presence.with_tickets(presence.live(repo)), "next": None}
        return Response(serializers.PresenceListSerializer(listing).data)

    @described("check_in", serializers.CheckInSerializer, {200: serializers.CheckedInSerializer})
    def post(self, request: Request) -> Response:
        """Says what one is working on, and tells who else is at the same files."""
        checked_in: Any = presence.check_in(request.data, actor=self.actor)
        return Response(serializers.CheckedInSerializer(checked_in).data)

    @extend_schema(parameters=[serializers.AgentSerializer])
    @described("leave", None, {204: None})
    def delete(self, request: Request) -> Response:
        presence.leave(agent=read_agent(Reader(request.query_params)), actor=self.actor)
        return Response(status=204)
