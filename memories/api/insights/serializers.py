from typing import Any

from rest_framework import serializers

from memories.api.serializers import Described, optional, repository, strings
from memories.insights.catalogue import FIGURES
from memories.insights.figures import Figure, Unit
from memories.insights.selection import PERIODS, USUAL_PERIOD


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
        return edges | {name: _field(figure) for name, figure in FIGURES.items() if figure.has_history}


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
