"""Decisions on many memories at once, over REST."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import Route, described
from memories.api.serializers import Described, optional, strings
from memories.curation import bulk, tasks
from memories.curation.models import BulkChange
from memories.models import Memory
from memories.validation.reader import Reader
from workspaces.errors import Invalid
from workspaces.models import Role

MOST_IDS = 10_000
ID_LIMIT = 14
# Seconds that a request works before it leaves the rest to the worker.
AT_ONCE = 10


class BulkDecisionSerializer(Described):
    ids = strings(ID_LIMIT, min_length=1, max_length=MOST_IDS)
    decision = serializers.ChoiceField(bulk.ACTIONS)
    add = strings(required=False, help_text="For `tag`: tags to add.")
    remove = strings(required=False, help_text="For `tag`: tags to remove, in any case.")
    domain = optional(help_text="For `move`.")
    assignee = optional(help_text="For `assign`: a member's e-mail address.")
    as_member = serializers.BooleanField(required=False, help_text="Acts with a member's rights at most.")


class RefusalSerializer(Described):
    id = serializers.CharField()
    reason = serializers.CharField()


class BulkChangeSerializer(serializers.ModelSerializer[BulkChange]):
    decision = serializers.CharField(source="action")
    state = serializers.CharField(help_text="`running`, `done`, `undoing` or `undone`.")
    percent = serializers.IntegerField()
    unchanged = serializers.IntegerField(help_text="Those that needed no change.")
    refusals = RefusalSerializer(many=True, help_text=f"The first {bulk.REFUSALS_KEPT}.")

    class Meta:
        model = BulkChange
        fields = [
            "id",
            "decision",
            "state",
            "percent",
            "total",
            "changed",
            "unchanged",
            "refused",
            "refusals",
            "not_undone",
        ]
        read_only_fields = fields


ANSWERS = dict.fromkeys([200, 202], BulkChangeSerializer)


class BulkRoute(Route):
    def carry_out(self, change: BulkChange) -> Response:
        tasks.carry_out(change, actor=self.actor, seconds=AT_ONCE)
        return Response(BulkChangeSerializer(change).data, status=202 if change.is_busy else 200)


class BulkDecisions(BulkRoute):
    rules = {"POST": Role.MEMBER}
    heavy_methods = ("POST",)

    @described("decide_many", BulkDecisionSerializer, ANSWERS)
    def post(self, request: Request) -> Response:
        """Applies one decision to many memories, and says why any was skipped. 202 means that it goes on
        in the background.
        """
        ids = [one.strip("[]").lower() for one in Reader(request.data).lines("ids", MOST_IDS, ID_LIMIT)]
        if not ids:
            raise Invalid("ids must name at least one memory.", field="ids")
        memories = Memory.objects.filter(short_id__in=ids)
        return self.carry_out(
            bulk.begin(memories, request.data, actor=self.writer, seen=dict.fromkeys(ids, ""))
        )


class OneBulkDecision(Route):
    rules = {"GET": Role.MEMBER}

    @described("read_decision", None, {200: BulkChangeSerializer})
    def get(self, request: Request, change_id: UUID) -> Response:
        """Returns the progress of a bulk decision that was made with this key."""
        return Response(BulkChangeSerializer(bulk.find(change_id, actor=self.actor)).data)


class UndoBulkDecision(BulkRoute):
    rules = {"POST": Role.MEMBER}
    heavy_methods = ("POST",)

    @described("undo_decision", None, ANSWERS)
    def post(self, request: Request, change_id: UUID) -> Response:
        """Undoes a bulk decision, except on memories that have changed since. Erasing cannot be undone."""
        change = bulk.find(change_id, actor=self.actor)
        bulk.begin_undoing(change, actor=self.actor)
        return self.carry_out(change)
