"""The figures of the metrics pages."""

from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import Route
from memories.api.insights.serializers import MetricsQuerySerializer, MetricsSerializer
from memories.api.views import described
from memories.insights.catalogue import FIGURES
from memories.insights.helpful import most_helpful
from memories.insights.models import Measure
from memories.insights.report import Report
from memories.insights.selection import read_selection
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.middleware import TIME_ZONES
from workspaces.models import Role

LISTED = 20


class Metrics(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema(parameters=[MetricsQuerySerializer])
    @described("metrics", None, {200: MetricsSerializer})
    def get(self, request: Request) -> Response:
        """Usage, sharing, trust and gaps, up to this moment, in the domains that the key can read."""
        zone = zone_of(request.query_params.get("time_zone", ""), self.actor)
        report = Report(read_selection(request.query_params, zone, actor=self.actor))
        with timezone.override(zone):
            return Response(MetricsSerializer(_figures(report) | _lists(report)).data)  # type: ignore[arg-type]


def zone_of(name: str, actor: Actor) -> ZoneInfo:
    if name and name not in TIME_ZONES:
        raise Invalid("time_zone must be a name such as Europe/Berlin.", field="time_zone")
    own = actor.user.time_zone if actor.user else ""
    return ZoneInfo(name or (own if own in TIME_ZONES else "UTC"))


def _figures(report: Report) -> dict[str, Any]:
    period = report.period
    with_history = {name: figure for name, figure in FIGURES.items() if figure.has_history}
    series = {name: figure.series(report) for name, figure in with_history.items()}
    return {
        "period": period,
        "totals": {name: figure.total(report) for name, figure in FIGURES.items()},
        "previous": period.before._asdict()
        | {name: one.previous(report) for name, one in with_history.items()},
        "series": [
            step._asdict() | {name: values[place] for name, values in series.items()}
            for place, step in enumerate(period.steps)
        ],
        "estimates": [name for name, figure in FIGURES.items() if figure.is_estimate],
    }


def _lists(report: Report) -> dict[str, Any]:
    helpful = most_helpful(report, LISTED)
    return {
        "searches_by_repo": report.tallies.by("repo", Measure.SEARCHES, report.period.span),
        "searches_by_client": report.tallies.by("client", Measure.SEARCHES, report.period.span),
        "trust_spread": report.library.spread,
        "most_helpful": [{"memory": memory, "helped_others": times} for memory, times in helpful],
        "gaps": report.gaps.describe(report.gaps.open[:LISTED]),
    }
