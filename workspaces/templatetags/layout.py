"""Tags that every page uses; they are built in, so templates need not load them."""

from datetime import date, datetime
from functools import cache
from urllib.parse import unquote

from django import template
from django.conf import settings
from django.http import HttpRequest
from django.template.defaultfilters import date as format_date
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from lucide.templatetags.lucide import lucide

from workspaces import seen
from workspaces.actions import workspaces
from workspaces.auth.access import memberships_in_sight
from workspaces.models import Workspace

register = template.Library()

register.simple_tag(seen.token, name="seen_token")


@register.simple_tag(takes_context=True)
def here(context: template.RequestContext, route: str, *args: object) -> str:
    """`{% url %}` within the current workspace."""
    return reverse(route, args=[context["request"].actor.workspace.slug, *args])


@register.simple_tag
@cache
def icon(name: str, size: int = 16) -> str:
    return lucide(name, size=size, aria_hidden="true", **{"class": "icon"})


@register.simple_tag
def workspaces_of(request: HttpRequest) -> list[Workspace]:
    return [membership.workspace for membership in memberships_in_sight(request).order_by("workspace__name")]


@register.simple_tag
def installation() -> dict[str, object]:
    return {"sends_mail": settings.SENDS_MAIL, "has_owner": workspaces.has_operator, "url": settings.SITE_URL}


@register.filter
def is_at(request: HttpRequest, url: str) -> bool:
    return request.path == unquote(url)


@register.filter
def is_under(request: HttpRequest, urls: str) -> bool:
    """Under any of them; they are separated by spaces."""
    return request.path.startswith(tuple(map(unquote, urls.split())))


@register.filter
def initials(name: str) -> str:
    return "".join(word[0] for word in name.split()[:2]).upper()


@register.filter(is_safe=True)
def sentence_case(words: str) -> str:
    """For allauth's headings and buttons, Which Are Written Like This."""
    return words.strip().capitalize()


@register.filter
def when(moment: datetime) -> str:
    """A short time in the reader's zone, with the exact one on hover."""
    local = timezone.localtime(moment)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        local.isoformat(timespec="seconds"),
        format_date(local, "j F Y, H:i T"),
        f"{day(local.date())} {local:%H:%M}" if local.date() == timezone.localdate() else day(local.date()),
    )


@register.filter
def day(value: date) -> str:
    today = timezone.localdate()
    names = {0: "today", 1: "yesterday", -1: "tomorrow"}
    return names.get((today - value).days) or format_date(
        value, "j M" if value.year == today.year else "j M Y"
    )
