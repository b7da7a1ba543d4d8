from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from memories import filters, tasks
from memories.actions import access, bulk, edit, learn, lifecycle, settle
from memories.actions.learn import Outcome
from memories.actions.react import react
from memories.api import list_serializers, serializers
from memories.api.base import NewestFirst, NewestOrSorted, Route, described, extended, for_listing
from memories.conflicts.near_matches import NearMatch
from memories.embeddings.local import get_encoder
from memories.models import Memory, Status
from memories.validation.reader import Reader
from workspaces.models import Role
from workspaces.tenancy.actors import Actor

STATUS_OF = {Outcome.STORED: 201, Outcome.PENDING: 201, Outcome.PROPOSED: 202}


class Memories(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER}
    pagination_class = NewestOrSorted
    # For the schema.
    filter_backends = [DjangoFilterBackend]
    filterset_class = filters.MemoryFilter

    @extend_schema(
        "list_memories",
        parameters=[list_serializers.ListingSerializer],
        responses={200: list_serializers.ListedSerializer(many=True)},
    )
    def get(self, request: Request) -> Response:
        """Lists memories, newest first. Without a filter, those of every status are included."""
        order = Reader(request.query_params).choice("sort", list(filters.ORDERS))
        page = self.paginate_queryset(
            for_listing(filters.in_order(filters.matching(request.query_params), order))
        )
        filters.count_use(page or [])
        return self.get_paginated_response(list_serializers.ListedSerializer(page, many=True).data)

    @described(
        "learn",
        serializers.OneNewMemorySerializer,
        dict.fromkeys([200, 201, 202], serializers.WrittenSerializer),
    )
    def post(self, request: Request) -> Response:
        """Records a memory. Answers 201 if it is new, 200 if the text was known or revises a topic, and
        202 if it became a proposal.
        """
        learned = learn.learn(request.data, actor=self.actor)
        response = _written(learned.memory, learned.outcome, learned.notices, learned.near)
        for name in learned.withheld:
            response.data[name] = response.data[name][:0]
        return response


class Bulk(Route):
    rules = {"POST": Role.MEMBER}
    heavy_methods = ("POST",)
    body_megabytes = 20

    @described("learn_many", serializers.NewMemoriesSerializer, {201: serializers.IdsSerializer})
    def post(self, request: Request) -> Response:
        """Records many memories, all or none. They are found by their words at once, and by meaning soon."""
        results = bulk.learn_many(Reader(request.data).arguments.get("memories"), actor=self.actor)
        notices = [f"memories[{place}]: {text}" for place, one in enumerate(results) for text in one.notices]
        return Response({"ids": [one.memory.short_id for one in results], "notices": notices}, status=201)


class OneMemory(Route):
    rules = {"GET": Role.VIEWER, "PATCH": Role.MEMBER, "DELETE": Role.MEMBER}

    @described("read_memory", None, {200: serializers.OneMemorySerializer})
    def get(self, request: Request, short_id: str) -> Response:
        """Returns one memory, with its warnings."""
        return Response(serializers.OneMemorySerializer(access.find(short_id)).data)

    @described(
        "correct", serializers.CorrectionSerializer, dict.fromkeys([200, 202], serializers.WrittenSerializer)
    )
    def patch(self, request: Request, short_id: str) -> Response:
        """Changes the given fields of a memory. If you may not, it makes a proposal and answers 202."""
        return _correct(access.find(short_id), request, self.writer)

    @described("erase", None, {204: None})
    def delete(self, request: Request, short_id: str) -> Response:
        """Erases a memory for good, with its revisions, reactions and comments."""
        lifecycle.erase(access.find(short_id), actor=self.actor)
        return Response(status=204)


class Revisions(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER}
    pagination_class = NewestFirst

    @described("list_revisions", None, {200: list_serializers.ListedRevisionSerializer(many=True)})
    def get(self, request: Request, short_id: str) -> Response:
        """Lists a memory's revisions and proposals, newest first."""
        return self.listing(access.find(short_id).revisions.all(), list_serializers.ListedRevisionSerializer)

    @described(
        "revise", serializers.CorrectionSerializer, dict.fromkeys([200, 202], serializers.WrittenSerializer)
    )
    def post(self, request: Request, short_id: str) -> Response:
        """Adds a revision, exactly as a `PATCH` of the memory does."""
        return _correct(access.find(short_id), request, self.writer)


class Restore(Route):
    rules = {"POST": Role.MEMBER}

    @described("restore_revision", None, dict.fromkeys([200, 202], serializers.WrittenSerializer))
    def post(self, request: Request, short_id: str, number: int) -> Response:
        """Restores an earlier text as a new revision. If you may not change it, this makes a proposal."""
        memory = access.find(short_id)
        return _corrected(memory, edit.restore(memory, number, actor=self.actor))


class Reactions(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER}
    pagination_class = NewestFirst

    @described("list_reactions", None, {200: list_serializers.PastReactionSerializer(many=True)})
    def get(self, request: Request, short_id: str) -> Response:
        """Lists the reactions to a memory, newest first."""
        reactions = access.find(short_id).reactions.filter(is_withdrawn=False).select_related("revision")
        return self.listing(reactions, list_serializers.PastReactionSerializer)

    @described("react", serializers.ReactionSerializer, {201: serializers.ReactedSerializer})
    def post(self, request: Request, short_id: str) -> Response:
        """Says whether a memory helped, or flags it. Returns the memory as it is now."""
        memory = access.find(short_id)
        reacted = react(memory, request.data, actor=self.actor)
        return Response(
            serializers.ReactedSerializer(extended(memory, notices=reacted.notices)).data, status=201
        )


class Settle(Route):
    rules = {"POST": Role.MEMBER}

    @described("settle", serializers.SettlementSerializer, {200: serializers.ReactedSerializer})
    def post(self, request: Request, short_id: str) -> Response:
        """Says which of the `near_matches` this memory replaces, and which are still true."""
        memory, answer = access.find(short_id), settle.read_answer(request.data)
        notices = settle.settle(memory, **answer, actor=self.writer)
        return Response(serializers.ReactedSerializer(extended(access.find(short_id), notices=notices)).data)


class WorkspaceStatus(Route):
    rules = {"GET": Role.VIEWER}

    @described("status", None, {200: serializers.StatusSerializer})
    def get(self, request: Request) -> Response:
        """Returns who the key belongs to, what it may do, and how many memories there are."""
        return Response(
            {
                "memories": Memory.objects.filter(status=Status.ACTIVE).count(),
                "indexing": tasks.unfinished().count(),
                "search": "hybrid" if get_encoder() else "keywords",
            }
        )


def _correct(memory: Memory, request: Request, actor: Actor) -> Response:
    version = Reader(request.data).count("version")
    return _corrected(memory, edit.correct(memory, request.data, actor=actor, version=version))


def _corrected(memory: Memory, corrected: edit.Corrected) -> Response:
    return _written(memory, Outcome.PROPOSED if corrected.is_proposal else Outcome.REVISED, corrected.notices)


def _written(
    memory: Memory, outcome: Outcome, notices: list[str], near: list[NearMatch] | None = None
) -> Response:
    written = extended(memory, outcome=outcome, notices=notices, near_matches=near or [])
    return Response(serializers.WrittenSerializer(written).data, status=STATUS_OF.get(outcome, 200))
