"""The figures of the "Is it worth it?" page, and the runs behind them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import AsOrdered, Route, described
from memories.api.serializers import Described, strings
from memories.insights.api import MetricsQuerySerializer, selection_of
from memories.insights.worth.comparison import Finding
from memories.insights.worth.study import FIELDS, SHOWN, behind, cautions, read_study, row
from memories.teamwork.outcomes.api import HoldoutSerializer
from memories.validation.reader import Reader
from workspaces.models import Role


class WorthQuerySerializer(MetricsQuerySerializer):
    holdout = serializers.IntegerField(
        required=False, help_text="Its number; by default the latest. Without a period, all of its days."
    )


class WorthRunsQuerySerializer(WorthQuerySerializer):
    show = serializers.ChoiceField(list(SHOWN), required=False)
    limit = serializers.IntegerField(min_value=1, default=AsOrdered.default_limit)
    offset = serializers.IntegerField(min_value=0, default=0)


class IntervalSerializer(Described):
    value = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True, help_text="Of the 95% interval; null with too few runs.")
    high = serializers.FloatField(allow_null=True)


class SideSerializer(IntervalSerializer):
    runs = serializers.IntegerField(help_text="Those of which the figure is known.")


class ComparisonSerializer(Described):
    name = serializers.CharField(source="figure.name")
    definition = serializers.CharField(source="figure.definition")
    estimate = serializers.BooleanField(source="figure.is_estimate")
    memory = SideSerializer()
    held_out = SideSerializer()
    change = IntervalSerializer(
        allow_null=True, help_text="With memory against without: 0.1 is 10 points of pass rate, or 10% more."
    )
    finding = serializers.ChoiceField([one.value for one in Finding])
    more_runs = serializers.IntegerField(allow_null=True, help_text="An estimate, for `too_few`.")


class ArmSizeSerializer(Described):
    runs = serializers.IntegerField()
    tasks = serializers.IntegerField()
    without_outcome = serializers.IntegerField(help_text="Runs.")
    outcomes = serializers.FloatField()
    fixes = serializers.FloatField()


class WorthSerializer(Described):
    holdout = HoldoutSerializer(allow_null=True)
    since = serializers.DateField()
    until = serializers.DateField()
    currency = serializers.CharField()
    figures = ComparisonSerializer(many=True)
    arms = serializers.DictField(child=ArmSizeSerializer())
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="Runs, by reason.")
    unpriced_models = strings()
    cautions = strings()


class WorthRunsSerializer(Described):
    results = serializers.ListField(child=serializers.DictField(), help_text=", ".join(FIELDS))
    next = serializers.URLField(allow_null=True)


class Worth(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema(parameters=[WorthQuerySerializer])
    @described("worth", None, {200: WorthSerializer})
    def get(self, request: Request) -> Response:
        """Compares a holdout's runs with and without memory, with 95% confidence intervals."""
        study = read_study(request.query_params, selection_of(request, self.actor))
        answer: Any = {
            "holdout": study.holdout,
            "since": study.selection.period.first,
            "until": study.selection.period.last,
            "currency": study.prices.currency,
            "figures": study.comparisons,
            "arms": {arm: study.size_of(arm) for arm in study.arms},
            "left_out": study.left_out,
            "unpriced_models": study.unpriced,
            "cautions": cautions(study),
        }
        return Response(WorthSerializer(answer).data)


class WorthRuns(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema(parameters=[WorthRunsQuerySerializer])
    @described("worth_runs", None, {200: WorthRunsSerializer})
    def get(self, request: Request) -> Response:
        """Lists the runs behind that comparison. They have names only if the workspace shows figures by
        member.
        """
        study = read_study(request.query_params, selection_of(request, self.actor))
        pages = AsOrdered()
        found = behind(study, Reader(request.query_params).choice("show", list(SHOWN)))
        page = pages.paginate_queryset(found, request) or []
        return pages.get_paginated_response([row(run, study) for run in page])
