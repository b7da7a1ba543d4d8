from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from memories.actions import repositories
from memories.models import Anchor, Repository, Status
from memories.pages.forms import line
from workspaces.access import MemberRequest, back, requires
from workspaces.forms import refusals_on
from workspaces.models import Role


class WebhookForm(forms.Form):
    repo = forms.CharField(label="Repository", widget=line("owner/name, or its address"))


@requires(Role.VIEWER)
def repository_list(request: MemberRequest) -> HttpResponse:
    return _render(request, WebhookForm())


@requires(Role.ADMIN)
@require_POST
def enable_webhook(request: MemberRequest) -> HttpResponse:
    form = WebhookForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            url, secret = repositories.enable_webhook(form.cleaned_data["repo"], actor=request.actor)
            return _render(request, WebhookForm(), webhook_url=url, secret=secret)
    return _render(request, form)


@requires(Role.ADMIN)
@require_POST
def disable_webhook(request: MemberRequest, repository_id: UUID) -> HttpResponseBase:
    repositories.disable_webhook(get_object_or_404(Repository, pk=repository_id), actor=request.actor)
    messages.success(request, "The webhook's secret no longer works.")
    return back(request)


@requires(Role.ADMIN)
@require_POST
def forget_repository(request: MemberRequest, repository_id: UUID) -> HttpResponseBase:
    repositories.forget_repository(get_object_or_404(Repository, pk=repository_id), actor=request.actor)
    messages.success(request, "The repository is no longer watched. Its memories stay.")
    return back(request)


def _render(request: MemberRequest, form: WebhookForm, **extra: str) -> HttpResponse:
    anchors = Anchor.objects.filter(memory__status=Status.ACTIVE).order_by()
    anchored = dict(anchors.values_list("repository").annotate(Count("memory", distinct=True)))
    watched = [(repository, anchored.get(repository.pk, 0)) for repository in Repository.objects.all()]
    return render(request, "memories/repositories.html", {"form": form, "repositories": watched, **extra})
