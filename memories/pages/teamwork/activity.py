from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from memories.models import Event
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

EVENTS_A_PAGE = 50


@requires(Role.VIEWER)
def activity(request: MemberRequest) -> HttpResponse:
    page = Paginator(Event.objects.select_related("memory"), EVENTS_A_PAGE).get_page(request.GET.get("page"))
    events = [{"day": timezone.localdate(event.created_at), "event": event} for event in page]
    return render(request, "memories/activity.html", {"page": page, "events": events})
