"""The review queue, its decisions, and agents' verdicts on it, over REST."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as fields
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memories.actions import access, assess, decide
from memories.api import serializers
from memories.api.base import AsOrdered, Route, described, for_listing
from memories.drift.actions import repository_at
from memories.drift.models import Assessment
from memories.models import Memory
from memories.review import queue
from memories.validation.reader import Reader
from workspaces.models import Role
from workspaces.tenancy import scope


class Decisions(Route):
    rules = {"POST": Role.MEMBER}

    @described("decide", serializers.DecisionSerializer, {200: serializers.MemorySerializer})
    def post(self, request: Request, short_id: str) -> Response:
        """Makes a review decision on a memory. Members can retire their own; the rest needs a curator."""
        decide.decide_by_key(access.find(short_id), request.data, actor=self.writer)
        return Response(serializers.MemorySerializer(access.find(short_id)).data)


class Review(ListModelMixin, Route):
    rules = {"GET": Role.VIEWER}
    serializer_class = serializers.QueuedSerializer
    pagination_class = AsOrdered

    def get_queryset(self) -> QuerySet[Memory]:
        return for_listing(queue.under_review())

    @described("review_queue", None, {200: serializers.QueuedSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists the review queue, with the most retrieved memories first."""
        return self.list(request)


# The two steps of `lore tend`: take the items, and send an agent's verdict on each.


class TextSerializer(serializers.Described):
    id = fields.CharField(source="short_id")
    title = fields.CharField()
    body = fields.CharField()
    why = fields.CharField()
    paths = serializers.strings()
    written_at = fields.DateTimeField()


class ChoreSerializer(serializers.Described):
    memory = TextSerializer()
    doubts = serializers.strings()
    other = TextSerializer(allow_null=True, help_text="The memory that it may disagree with.")
    restricted = fields.BooleanField(
        source="memory.domain.is_restricted",
        help_text="Its domain is restricted, so keep its text out of logs.",
    )
    seen = fields.CharField(help_text="Send it back with the verdict.")


class ChoresSerializer(serializers.Described):
    repo = fields.CharField(source="repository.name")
    branch = fields.CharField(source="repository.branch")
    commit = fields.CharField(source="repository.commit")
    count = fields.IntegerField(help_text="With those beyond the limit.")
    items = ChoreSerializer(many=True)


class VerdictSerializer(serializers.Described):
    verdict = fields.ChoiceField(Assessment.Verdict.choices)
    explanation = serializers.optional(max_length=assess.EXPLANATION_LIMIT)
    evidence = serializers.strings(required=False, help_text="Each as path:line. Without any it is `unsure`.")
    commit = fields.CharField(help_text="The one that the agent read.")


class NewVerdictSerializer(VerdictSerializer):
    seen = fields.CharField()
    title = serializers.optional()
    body = serializers.optional(help_text="With `correct`: this and the other fields that would change.")
    why = serializers.optional()
    paths = serializers.strings(required=False)


class StoredVerdictSerializer(VerdictSerializer):
    url = fields.SerializerMethodField()

    def get_url(self, assessment: Assessment) -> str:
        place = [scope.current().workspace.slug, assessment.memory.short_id]
        return settings.SITE_URL + reverse("review_item", args=place)


class Chores(Route):
    rules = {"GET": Role.MEMBER}

    @extend_schema(
        parameters=[
            OpenApiParameter("repo", required=True),
            OpenApiParameter("limit", int),
            OpenApiParameter("again", bool, description="Also those that have a verdict."),
        ]
    )
    @described("chores", None, {200: ChoresSerializer})
    def get(self, request: Request) -> Response:
        """Lists what `lore tend` should check: a repository's review queue and its `newer_note` pairs."""
        query = Reader(request.query_params)
        limit, again = query.count("limit") or 10, query.choice("again", ["true", "false"]) == "true"
        repository = repository_at(request.query_params.get("repo"), actor=self.actor)
        chores = assess.chores(repository, again=again, actor=self.actor)
        listed: Any = {"repository": repository, "count": len(chores), "items": chores[:limit]}
        return Response(ChoresSerializer(listed).data)


class Assessments(Route):
    rules = {"POST": Role.MEMBER}

    @described("assess", NewVerdictSerializer, {200: StoredVerdictSerializer})
    def post(self, request: Request, short_id: str) -> Response:
        """Stores an agent's verdict on a memory. Nothing changes until a person accepts it."""
        stored: Any = assess.record(access.find(short_id), request.data, actor=self.actor)
        return Response(StoredVerdictSerializer(stored).data)
