"""Outcomes, the holdout and prices, over REST."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import Route, described
from memories.api.serializers import Described, optional, repository, strings
from memories.teamwork import holdouts
from memories.teamwork.models import Holdout, Pricing
from memories.teamwork.outcomes.actions import OUTCOMES, report_outcome
from workspaces.models import Role


class OutcomeSerializer(Described):
    outcome = serializers.CharField(help_text=" or ".join(OUTCOMES))
    run = serializers.UUIDField(required=False, help_text="Without this or `repo`, that of `Lore-Session`.")
    repo = repository()
    branch = optional(help_text="Its runs share the outcome. On a main branch, your own latest run gets it.")


class ReportedSerializer(Described):
    outcome = serializers.CharField(help_text=" or ".join(OUTCOMES))
    runs = serializers.ListField(child=serializers.UUIDField())
    notices = strings()


class HoldoutSerializer(serializers.ModelSerializer[Holdout]):
    percent = serializers.IntegerField(
        min_value=holdouts.LEAST_PERCENT, max_value=holdouts.MOST_PERCENT, default=holdouts.USUAL_PERCENT
    )

    class Meta:
        model = Holdout
        fields = ["number", "percent", "started_at", "stopped_at"]
        read_only_fields = ["number", "started_at", "stopped_at"]


class RatesSerializer(Described):
    input = serializers.FloatField(min_value=0)
    cached = serializers.FloatField(min_value=0)
    output = serializers.FloatField(min_value=0)


class PricesSerializer(serializers.ModelSerializer[Pricing]):
    models = serializers.DictField(
        source="by_model", child=RatesSerializer(), help_text="For a million tokens. `*` is any other model."
    )

    class Meta:
        model = Pricing
        fields = ["currency", "per_memory", "models"]


class Outcomes(Route):
    rules = {"POST": Role.MEMBER}

    @described("report_outcome", OutcomeSerializer, {200: ReportedSerializer})
    def post(self, request: Request) -> Response:
        """Reports whether the work of a run or a branch passed or failed."""
        reported: Any = report_outcome(request.data, actor=self.actor)
        return Response(ReportedSerializer(reported).data)


class RunningHoldout(Route):
    rules = {"POST": Role.ADMIN, "DELETE": Role.ADMIN}

    @described("start_holdout", HoldoutSerializer, {201: HoldoutSerializer})
    def post(self, request: Request) -> Response:
        """Starts a holdout: from now on, this share of new runs gets no memories."""
        holdout = holdouts.start_holdout(request.data, actor=self.actor)
        return Response(HoldoutSerializer(holdout).data, status=201)

    @described("stop_holdout", None, {200: HoldoutSerializer})
    def delete(self, request: Request) -> Response:
        """Stops the holdout, so that every run gets memories again. Its figures stay."""
        return Response(HoldoutSerializer(holdouts.stop_holdout(actor=self.actor)).data)


class Prices(Route):
    rules = {"GET": Role.VIEWER, "PUT": Role.ADMIN}

    @described("read_prices", None, {200: PricesSerializer})
    def get(self, request: Request) -> Response:
        """Returns the token prices from which the cost of runs is estimated."""
        return Response(PricesSerializer(holdouts.current()).data)

    @described("set_prices", PricesSerializer, {200: PricesSerializer})
    def put(self, request: Request) -> Response:
        """Replaces the token prices. They apply to past runs too."""
        return Response(PricesSerializer(holdouts.set_prices(request.data, actor=self.actor)).data)
