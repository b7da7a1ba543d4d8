from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories.actions import lookup
from memories.actions.moving import decide_to_move, move_memory, plan_move
from memories.models import Kind, Memory, Status
from memories.pages import listing
from memories.pages.decisions import announce
from memories.pages.forms import line, previewed
from workspaces.access import MemberRequest, requires
from workspaces.actors import Actor
from workspaces.forms import refusals_on
from workspaces.models import Role

SHOWN = 25


class MoveForm(forms.Form):
    """It has every filter of the list, under the same names."""

    q = forms.CharField(label="Search", required=False, widget=line("Anything"))
    only = forms.ChoiceField(
        label="Show", required=False, choices=[("", "Everything"), *listing.ONLY.items()]
    )
    status = forms.ChoiceField(required=False, choices=[(listing.ANY, "Any status"), *Status.choices])
    kind = forms.ChoiceField(required=False, choices=[("", "Any kind"), *Kind.choices])
    repo = forms.CharField(label="Repository", required=False, widget=line("Any"))
    tag = forms.CharField(required=False, widget=line("Any"))

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [(domain.slug, domain.name) for domain in actor.domains.values()]
        self.fields["domain"] = forms.ChoiceField(
            label="From", required=False, choices=[("", "Any domain"), *choices]
        )
        self.fields["target"] = forms.ChoiceField(label="To", choices=choices[::-1])
        self.order_fields(["domain", "target"])

    def clean_target(self) -> str:
        if self.cleaned_data["target"] == self.cleaned_data.get("domain"):
            raise forms.ValidationError("Choose another domain than the one they are in.")
        return self.cleaned_data["target"]


@requires(Role.CURATOR)
def move_many(request: MemberRequest) -> HttpResponse:
    """GET shows what would move, and POST moves it."""
    actor = request.actor
    sent = request.POST or (request.GET if "target" in request.GET else None)
    form = MoveForm(sent, initial=request.GET.dict(), actor=actor)
    if "preview" in request.POST:
        return previewed(request, form)
    if not form.is_valid():
        return render(request, "memories/move.html", {"form": form})
    memories, target = listing.listed(form.cleaned_data, request), actor.domain(form.cleaned_data["target"])
    if request.method == "POST":
        with refusals_on(form):
            plan, decision = decide_to_move(memories, target, actor=actor, seen=request.POST.get("seen", ""))
            left = [f"{plan.left} stayed, because it has their text or topic already."] if plan.left else []
            response = redirect("memories", actor.workspace.slug)
            announce(request, decision, response["Location"], *left)
            return response
    plan = plan_move(memories, target)
    moving = Memory.objects.filter(pk__in=plan.heads)
    context = {
        "form": form,
        "plan": plan,
        "count": len(plan.heads),
        "statuses": moving.values_list("status").annotate(Count("pk")).order_by("status"),
        "examples": moving.order_by("-created_at")[:SHOWN],
    }
    return render(request, "memories/move.html", context)


@requires(Role.CURATOR)
@require_POST
def move_one(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, target = lookup.find(short_id), request.actor.domain(request.POST.get("target", ""))
    move_memory(memory, target, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"It is now in {target}.")
    return redirect(memory)
