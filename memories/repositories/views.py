"""Settings, Repositories, and each one's map."""

from itertools import accumulate
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_POST

from memories.repositories import actions, folders
from memories.validation.reader import Reader
from memories.views.forms import RepoField, line
from workspaces.auth.access import MemberRequest, back, requires
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.tenancy.sharing import heavy

NAME_LIMIT = 1_000
PLACES_PER_PAGE = 200


class WebhookForm(forms.Form):
    repo = RepoField(widget=line("owner/name, or its address"))


@requires(Role.VIEWER)
def repository_list(request: MemberRequest) -> HttpResponse:
    return _render(request, WebhookForm())


@requires(Role.VIEWER)
def repository_map(request: MemberRequest, repository_id: UUID) -> HttpResponse:
    repository = actions.find(repository_id, actor=request.actor).present
    steps = [step for step in Reader(request.GET).line("folder", NAME_LIMIT).split("/") if step]
    paths = ["", *accumulate(f"{step}/" for step in steps)]
    places = folders.inside(repository, paths[-1], actor=request.actor)
    context = {
        "repository": repository,
        "folder": paths[-1],
        "trail": list(zip([repository.name, *steps], paths, strict=True)),
        "page": Paginator(places, PLACES_PER_PAGE).get_page(request.GET.get("page")),
        "most": max((len(place.memories) for place in places), default=0),
        "days": folders.DAYS,
    }
    return render(request, "repositories/map.html", context)


@requires(Role.ADMIN)
@require_POST
def enable_webhook(request: MemberRequest) -> HttpResponse:
    form = WebhookForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            url, secret = actions.enable_webhook(form.cleaned_data["repo"], actor=request.actor)
            return _render(request, WebhookForm(), webhook_url=url, secret=secret)
    return _render(request, form)


@requires(Role.ADMIN)
@require_POST
def disable_webhook(request: MemberRequest, repository_id: UUID) -> HttpResponseBase:
    actions.disable_webhook(actions.find(repository_id, actor=request.actor), actor=request.actor)
    messages.success(request, "The webhook's secret no longer works.")
    return back(request)


@requires(Role.ADMIN)
@require_POST
def forget_repository(request: MemberRequest, repository_id: UUID) -> HttpResponseBase:
    actions.forget_repository(actions.find(repository_id, actor=request.actor), actor=request.actor)
    messages.success(request, "The repository is no longer watched. Its memories stay.")
    return back(request)


@heavy("POST")
@requires(Role.CURATOR)
@require_POST
def merge_repositories(request: MemberRequest) -> HttpResponseBase:
    reader = Reader(request.POST)
    source, target = reader.line("source", NAME_LIMIT), reader.line("target", NAME_LIMIT)
    actions.merge_repositories(source, target, actor=request.actor)
    messages.success(request, f"{source} is now part of {target}. You can undo that on this page.")
    return back(request)


@heavy("POST")
@requires(Role.CURATOR)
@require_POST
def separate_repository(request: MemberRequest, repository_id: UUID) -> HttpResponseBase:
    name = Reader(request.POST).line("name", NAME_LIMIT)
    actions.separate(actions.find(repository_id, actor=request.actor), name, actor=request.actor)
    messages.success(request, f"{name} is a repository of its own.")
    return back(request)


def _render(request: MemberRequest, form: WebhookForm, **extra: str) -> HttpResponse:
    rows = actions.overview(actor=request.actor)
    return render(request, "repositories/list.html", {"form": form, "rows": rows, **extra})
