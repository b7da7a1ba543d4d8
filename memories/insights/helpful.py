"""Which memories helped others most, and whose they are."""

from django.db.models import Count

from memories.insights import rows
from memories.insights.events import CROSSINGS, Reach
from memories.insights.report import Report
from memories.models import Memory


def most_helpful(report: Report, most: int) -> list[tuple[Memory, int]]:
    counted = _help_to_others(report).values_list("memory").annotate(times=Count("*"))
    times = dict(counted.order_by("-times", "memory")[:most])
    memories = Memory.objects.in_bulk(times)
    return [(memories[pk], count) for pk, count in times.items() if pk in memories]


def most_helpful_authors(report: Report, most: int) -> list[tuple[str, int]]:
    """A ranking of people, so only for a workspace that wants figures by member."""
    if not report.selection.actor.workspace.measures_members:
        return []
    counted = _help_to_others(report).values_list("memory__author_name").annotate(times=Count("*"))
    return list(counted.order_by("-times", "memory__author_name")[:most])


def _help_to_others(report: Report) -> rows.Rows:
    return rows.selected_reactions(report).filter(rows.HELPED, CROSSINGS[Reach.PERSON], is_withdrawn=False)
