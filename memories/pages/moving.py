from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories.actions import lookup
from memories.actions.moving import move
from memories.filters import MemoryFilter
from memories.models import Memory
from memories.pages.forms import line
from workspaces.access import MemberRequest, requires
from workspaces.actors import Actor
from workspaces.errors import Clash
from workspaces.models import Role

SHOWN = 10


class MoveForm(forms.Form):
    repo = forms.CharField(label="Only this repository", required=False, widget=line("Any"))
    tag = forms.CharField(label="Only this tag", required=False, widget=line("Any"))

    def __init__(self, *args: Any, actor: Actor) -> None:
        super().__init__(*args)
        choices = [(domain.slug, domain.name) for domain in actor.domains.values()]
        self.fields["domain"] = forms.ChoiceField(label="From", choices=choices)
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
    form = MoveForm(request.POST or request.GET or None, actor=actor)
    if not form.is_valid():
        return render(request, "memories/move.html", {"form": form})
    memories = MemoryFilter(form.cleaned_data, Memory.objects.filter(successor=None)).qs
    target = actor.domain(form.cleaned_data["target"])
    if request.method != "POST":
        context = {"form": form, "target": target, "count": memories.count(), "examples": memories[:SHOWN]}
        return render(request, "memories/move.html", context)
    moved = move(memories, target, actor=actor)
    left = f" {moved.left} stayed, because it has their text or topic already." if moved.left else ""
    messages.success(request, f"Moved {moved.count} to {target}.{left}")
    return redirect("memories", actor.workspace.slug)


@requires(Role.CURATOR)
@require_POST
def move_one(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, target = lookup.find(short_id), request.actor.domain(request.POST.get("target", ""))
    if move(Memory.objects.filter(pk=memory.pk), target, actor=request.actor).left:
        raise Clash(f"{target} has a memory with this text or topic already.")
    messages.success(request, f"It is now in {target}.")
    return redirect(memory)
