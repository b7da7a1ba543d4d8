"""Searching, over REST."""

from typing import Any

from django.db.models import prefetch_related_objects
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api import serializers
from memories.api.base import Route, described, extended
from memories.search.actions import ask
from workspaces.models import Role


class Search(Route):
    rules = {"POST": Role.VIEWER}

    @described("search", serializers.QuerySerializer, {200: serializers.AnswerSerializer})
    def post(self, request: Request) -> Response:
        """Searches the active memories, best match first. Finding nothing is not an error."""
        answer = ask(request.data, actor=self.actor)
        hits = [extended(one.memory, score=round(one.score, 3), weak=one.is_weak) for one in answer.matches]
        prefetch_related_objects(hits, "predecessors")
        listing: Any = {"results": hits, "next": None, "notices": answer.notices}
        return Response(serializers.AnswerSerializer(listing).data)
