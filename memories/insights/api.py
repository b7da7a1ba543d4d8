"""The figures of the metrics pages, over REST."""

from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import Route, described
from memories.api.serializers import Described, optional, repository, strings
from memories.insights.figures import FIGURES, Figure, Unit
from memories.insights.models import Measure
from memories.insights.report import Report, most_helpful
from memories.insights.selection import PERIODS, USUAL_PERIOD, Selection, read_selection
from workspaces.errors import Invalid
from workspaces.middleware import TIME_ZONES
from workspaces.models import Role
from workspaces.tenancy.actors import Actor

LISTED = 20
WITH_HISTORY = {name: figure for name, figure in FIGURES.items() if figure.has_history}


def _field(figure: Figure) -> Any:
    kind = serializers.FloatField if figure.unit == Unit.SHARE else serializers.IntegerField
    return kind(allow_null=True, help_text=figure.definition)


class MetricsQuerySerializer(Described):
    period = serializers.ChoiceField(
        list(PERIODS), default=USUAL_PERIOD, help_text="Unless `since` is given."
    )
    since = serializers.DateField(required=False, help_text="The first day.")
    until = serializers.DateField(required=False, help_text="The last day; by default today.")
    time_zone = optional(help_text="Whose days they are. By default your profile's, or else UTC.")
    domain = optional()
    repo = repository()
    client = optional()
    member = optional(help_text="An e-mail address, where the workspace has figures by member.")


class TotalsSerializer(Described):
    def get_fields(self) -> dict[str, Any]:
        return {name: _field(figure) for name, figure in FIGURES.items()}


class StretchSerializer(Described):
    """Null is no data, which is not zero."""

    def get_fields(self) -> dict[str, Any]:
        edges = {"start": serializers.DateTimeField(), "end": serializers.DateTimeField()}
        return edges | {name: _field(figure) for name, figure in WITH_HISTORY.items()}


class PeriodSerializer(Described):
    since = serializers.DateField(source="first")
    until = serializers.DateField(source="last")
    time_zone = serializers.CharField(source="zone")
    interval = serializers.ChoiceField(["hour", "day", "week"])


class HelpfulSerializer(Described):
    id = serializers.CharField(source="memory.short_id")
    title = serializers.CharField(source="memory.title")
    author = serializers.CharField(source="memory.author_name")
    helped_others = serializers.IntegerField()


class GapSerializer(Described):
    question = serializers.CharField()
    other_wordings = strings()
    times_asked = serializers.IntegerField()
    last_asked_on = serializers.DateField()
    repos = strings()


def _counts(**options: Any) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), **options)


class MetricsSerializer(Described):
    period = PeriodSerializer()
    totals = TotalsSerializer()
    previous = StretchSerializer(help_text="As many days just before, up to the same time of day.")
    series = StretchSerializer(many=True)
    estimates = strings(help_text="The names of the figures that are estimates.")
    searches_by_repo = _counts()
    searches_by_client = _counts()
    trust_spread = serializers.ListField(
        child=serializers.IntegerField(), help_text="Active memories by tenths of trust, the lowest first."
    )
    most_helpful = HelpfulSerializer(many=True)
    gaps = GapSerializer(many=True, help_text="The most asked open ones. `client` and `member` do not apply.")


class Metrics(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema(parameters=[MetricsQuerySerializer])
    @described("metrics", None, {200: MetricsSerializer})
    def get(self, request: Request) -> Response:
        """Returns the figures on usage, sharing, trust and gaps, for the domains that the key can read."""
        report = Report(selection_of(request, self.actor))
        with timezone.override(report.period.zone):
            return Response(MetricsSerializer(_metrics(report)).data)  # type: ignore[arg-type]


def selection_of(request: Request, actor: Actor) -> Selection:
    name = request.query_params.get("time_zone", "")
    if name and name not in TIME_ZONES:
        raise Invalid("time_zone must be a name such as Europe/Berlin.", field="time_zone")
    own = actor.user.time_zone if actor.user else ""
    zone = ZoneInfo(name or (own if own in TIME_ZONES else "UTC"))
    return read_selection(request.query_params, zone, actor=actor)


def _metrics(report: Report) -> dict[str, Any]:
    period, helpful = report.period, most_helpful(report, LISTED)
    series = {name: figure.series(report) for name, figure in WITH_HISTORY.items()}
    return {
        "period": period,
        "totals": {name: figure.total(report) for name, figure in FIGURES.items()},
        "previous": period.before._asdict()
        | {name: one.previous(report) for name, one in WITH_HISTORY.items()},
        "series": [
            step._asdict() | {name: values[place] for name, values in series.items()}
            for place, step in enumerate(period.steps)
        ],
        "estimates": [name for name, figure in FIGURES.items() if figure.is_estimate],
        "searches_by_repo": report.tallies.by("repo", Measure.SEARCHES, period.span),
        "searches_by_client": report.tallies.by("client", Measure.SEARCHES, period.span),
        "trust_spread": report.library.spread,
        "most_helpful": [{"memory": memory, "helped_others": times} for memory, times in helpful],
        "gaps": report.gaps.describe(report.gaps.open[:LISTED]),
    }
