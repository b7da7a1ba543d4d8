"""Runs and reports, over REST."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import NewestFirst, Route, described
from memories.api.serializers import Described
from memories.teamwork.hooks.events import USAGE
from memories.teamwork.models import Run
from memories.teamwork.runs import actions, reports
from memories.teamwork.runs.actions import story
from memories.teamwork.tickets.api import NamedMemorySerializer
from workspaces.models import Role
from workspaces.tenancy import scope

COUNTS = (*USAGE, "prompts", "edits", "failures", "calls_announced", "calls_tied")
MEASURES = (*COUNTS, "worked_seconds", "outcome", "outcome_source", "arm", "left_out")


class RunSerializer(serializers.ModelSerializer[Run]):
    person = serializers.CharField(source="owner_name")
    live = serializers.BooleanField(source="is_live")
    usage = serializers.SerializerMethodField(help_text="Null for others' runs, unless members are measured.")

    class Meta:
        model = Run
        fields = [
            *("id", "person", "client", "model", "repo", "branch", "commit"),
            *("live", "started_at", "seen_at", "ended_at", "usage"),
        ]
        read_only_fields = fields

    def get_usage(self, run: Run) -> dict[str, Any] | None:
        if not actions.may_see_usage(run, scope.current()):
            return None
        return {name: getattr(run, name) for name in MEASURES}


class StepSerializer(Described):
    at = serializers.DateTimeField()
    kind = serializers.CharField()
    text = serializers.CharField(help_text="What was asked is given to the run's owner alone.")
    memories = NamedMemorySerializer(many=True)
    ticket = serializers.CharField(allow_null=True)


class WholeRunSerializer(RunSerializer):
    story = StepSerializer(many=True, help_text="Empty for another person's run, unless they have shared it.")

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "story"]


class ReportQuerySerializer(Described):
    name = serializers.ChoiceField(list(reports.REPORTS))
    days = serializers.IntegerField(min_value=1, default=reports.DAYS, help_text="For `usage`.")


class ReportSerializer(Described):
    results = serializers.ListField(child=serializers.DictField())
    next = serializers.URLField(allow_null=True)
    total = serializers.IntegerField(help_text=f"Only the first {reports.MOST_ROWS} rows are given.")


class LatestStarted(NewestFirst):
    ordering = ("-started_at", "id")


class Runs(ListModelMixin, Route):
    rules = {"GET": Role.VIEWER}
    serializer_class = RunSerializer  # type: ignore[assignment]
    pagination_class = LatestStarted

    def get_queryset(self) -> QuerySet[Any]:
        return actions.in_sight(self.actor)

    @described("list_runs", None, {200: RunSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists agents' runs."""
        return self.list(request)


class OneRun(Route):
    rules = {"GET": Role.VIEWER}

    @described("read_run", None, {200: WholeRunSerializer})
    def get(self, request: Request, run_id: UUID) -> Response:
        """Returns one run, with what it asked, was told and recorded."""
        run = actions.find(run_id, actor=self.actor)
        vars(run)["story"] = story(run, actor=self.actor)
        return Response(WholeRunSerializer(run).data)


class Reports(Route):
    rules = {"GET": Role.ADMIN}

    @extend_schema(parameters=[ReportQuerySerializer])
    @described("report", None, {200: ReportSerializer})
    def get(self, request: Request) -> Response:
        """Returns one of the reports for admins, by name."""
        report = reports.report(request.query_params, actor=self.actor)
        rows = [dict(zip(report.fields, row, strict=True)) for row in report.rows]
        return Response({"results": rows, "next": None, "total": report.total})
