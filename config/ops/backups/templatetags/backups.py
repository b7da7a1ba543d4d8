from django import template
from django.utils.html import format_html, format_html_join

from config.ops.backups import schedule
from config.ops.backups.records import Alert

register = template.Library()


@register.simple_tag
def backup_alerts(page: str) -> list[Alert]:
    return [alert for alert in schedule.for_pages() if alert.is_urgent or page == "overview"]


@register.filter
def commands(text: str) -> str:
    """What stands between backticks is set as code."""
    pieces = enumerate(text.split("`"))
    return format_html_join(
        "", "{}", ([format_html("<code>{}</code>", one) if at % 2 else one] for at, one in pieces)
    )
