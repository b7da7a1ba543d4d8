"""Changing many memories from the list, a person's recent changes, saved views and tags."""

from datetime import datetime
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from memories import filters
from memories.curation import actions, bulk, facets, history, tasks
from memories.curation.models import BulkChange
from memories.models import Memory
from memories.review.views import ticked
from memories.transfer import export
from memories.views.memories import chosen_in, domains_token, with_status
from workspaces import seen
from workspaces.auth.access import MemberRequest, back, done, requires
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.sharing import heavy

# What a person waits for, in seconds, before the page shows progress instead.
AT_ONCE = 1
TAGS_A_PAGE = 100


def _selection(request: MemberRequest) -> tuple[QuerySet[Memory], dict[str, str] | None]:
    """The ticked memories with what was shown of each, or all that the list held when it was shown."""
    if not request.POST.get("everything"):
        shown = ticked(request)
        return Memory.objects.filter(short_id__in=shown), shown
    try:
        as_of: datetime = forms.DateTimeField().clean(request.POST.get("as_of"))
    except forms.ValidationError:
        raise Invalid("Reload the list, and choose again.") from None
    chosen = with_status(chosen_in(QueryDict(request.POST.get("filters", ""))))
    memories = filters.matching(chosen).filter(created_at__lte=as_of)
    now = bulk.size_and_token(memories)[1]
    seen.require(request.POST.get("seen", ""), now, "the list has changed since it was shown. Look again.")
    return memories, None


@heavy("POST")
@requires(Role.MEMBER)
@require_POST
def change_many(request: MemberRequest) -> HttpResponse:
    actor, decision = request.actor, request.POST.get("decision")
    if decision == bulk.ERASE and request.POST.get("confirmation", "").strip().lower() != "erase":
        raise Invalid("Nothing was erased. Type “erase” to confirm.")
    if decision == bulk.MOVE:
        news = "who can read the domains has changed. Look again."
        seen.require(request.POST.get("domains_seen", ""), domains_token(actor), news)
    with scope.changing():
        memories, shown = _selection(request)
        change = bulk.begin(memories, request.POST, actor=actor, seen=shown)
    return _carry_out(request, change)


@heavy("POST")
@requires(Role.VIEWER)
@require_POST
def export_many(request: MemberRequest) -> HttpResponseBase:
    return export.export(
        {"format": request.POST.get("format")}, actor=request.actor, only=_selection(request)[0]
    )


@heavy("POST")
@requires(Role.MEMBER)
@require_POST
def undo_many(request: MemberRequest, change_id: UUID) -> HttpResponse:
    change = bulk.find(change_id, actor=request.actor)
    bulk.begin_undoing(change, actor=request.actor)
    return _carry_out(request, change)


@heavy("POST")
@requires(Role.MEMBER)
@require_POST
def go_on(request: MemberRequest, change_id: UUID) -> HttpResponse:
    """An open page helps the change along, so that it does not wait for a worker that is busy."""
    change = bulk.find(change_id, actor=request.actor)
    bulk.advance(change, actor=request.actor, seconds=AT_ONCE)
    if change.is_busy:
        return render(request, "curation/_progress.html", {"step": history.step_of(change)})
    _report(request, change)
    return HttpResponseClientRefresh()


def _carry_out(request: MemberRequest, change: BulkChange) -> HttpResponse:
    tasks.carry_out(change, actor=request.actor, seconds=AT_ONCE)
    if not change.is_busy:
        _report(request, change)
    return back(request)


def _report(request: MemberRequest, change: BulkChange) -> None:
    step = history.step_of(change)
    if change.state == BulkChange.State.UNDONE:
        but = f", except for {change.not_undone:,} changed since" if change.not_undone else ""
        messages.success(request, f"Undone{but}.")
        return
    if change.changed or not change.refused:
        said = step.description if change.changed else "Nothing needed changing."
        messages.success(request, said, extra_tags=step.undo_url)
    if change.refused:
        left = (
            "One was left as it was" if change.refused == 1 else f"{change.refused:,} were left as they were"
        )
        messages.error(request, f"{left}. {change.refusals[0]['reason']}")


@requires(Role.MEMBER)
def recent_changes(request: MemberRequest) -> HttpResponse:
    return render(request, "curation/changes.html", {"steps": history.recent(request.actor)})


@requires(Role.VIEWER)
@require_POST
def save_view(request: MemberRequest) -> HttpResponse:
    chosen = chosen_in(QueryDict(request.POST.get("filters", "")))
    view = actions.save_view(request.POST, chosen, actor=request.actor)
    messages.success(request, f"The view is saved for {'the team' if view.is_shared else 'you'}.")
    return redirect(view)


@requires(Role.VIEWER)
@require_POST
def remove_view(request: MemberRequest, view_id: UUID) -> HttpResponse:
    actions.remove_view(view_id, actor=request.actor)
    return done(request, "The view is removed. Its filters are still set, so you can save it again.")


@requires(Role.VIEWER)
def tag_list(request: MemberRequest) -> HttpResponse:
    words, tags = request.GET.get("q", "").strip(), facets.tags(Memory.objects.all())
    found = [tag for tag in tags if words.casefold() in tag.label.casefold()]
    page = Paginator(found, TAGS_A_PAGE).get_page(request.GET.get("page"))
    memories = reverse("memories", args=[request.actor.workspace.slug])
    rows = [(tag, f"{memories}?{urlencode({'tag': tag.value, 'status': filters.ANY})}") for tag in page]
    return render(request, "curation/tags.html", {"page": page, "rows": rows, "query": words})


@heavy("POST")
@requires(Role.CURATOR)
@require_POST
def rename_tag(request: MemberRequest) -> HttpResponse:
    change = actions.rename_tag(request.POST, actor=request.actor, seen=request.POST.get("seen", ""))
    return _carry_out(request, change)
