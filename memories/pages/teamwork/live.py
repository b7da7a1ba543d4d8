"""Parts of a page that keep themselves up to date."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from memories.teamwork.digests import digest_of
from workspaces.access import MemberRequest


def render_live(request: MemberRequest, page: str, part: str, context: dict[str, Any]) -> HttpResponse:
    """The page, or for htmx its live part. A poll that finds nothing new leaves focus and selection alone."""
    html = render_to_string(part, context, request)
    context |= {"live": html, "version": digest_of(html)}
    if request.htmx.target != "live":
        return render(request, page, context)
    if request.headers.get("Shown-Version") == context["version"]:
        return HttpResponse(status=204)
    return render(request, "teamwork/_live.html", context)
