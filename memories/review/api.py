"""The review queue and its decisions, over REST."""

from django.db.models import QuerySet
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memories.actions import access, decide
from memories.api import serializers
from memories.api.base import AsOrdered, Route, described, for_listing
from memories.models import Memory
from memories.review import queue
from workspaces.models import Role


class Decisions(Route):
    rules = {"POST": Role.MEMBER}

    @described("decide", serializers.DecisionSerializer, {200: serializers.MemorySerializer})
    def post(self, request: Request, short_id: str) -> Response:
        """A review decision. Members may retire their own memories; the rest takes a curator."""
        decide.decide_by_key(access.find(short_id), request.data, actor=self.actor)
        return Response(serializers.MemorySerializer(access.find(short_id)).data)


class Review(ListModelMixin, Route):
    rules = {"GET": Role.VIEWER}
    serializer_class = serializers.QueuedSerializer
    pagination_class = AsOrdered

    def get_queryset(self) -> QuerySet[Memory]:
        return for_listing(queue.under_review())

    @described("review_queue", None, {200: serializers.QueuedSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """The memories that await a person, the most served first."""
        return self.list(request)
