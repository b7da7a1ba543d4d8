"""The console: what an agent is answered, and why."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from memories import agent_text
from memories.actions import access
from memories.actions.react import teach
from memories.console import calls
from memories.console.calls import Call
from memories.models import Memory, Status
from memories.repositories import names
from memories.search.ranking import rank
from memories.validation.reader import make_visible
from memories.views.forms import area, line
from workspaces.actions.keys import live_keys
from workspaces.auth.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role

LONG_TEXTS = ("query", "text", "body", "why", "note", "comment")
MOST_CANDIDATES = 6
MOST_REPOS = 500


class CallForm(forms.Form):
    """It only collects. The call refuses what it would refuse an agent, in the same words."""

    repo = forms.CharField(label="Repository", required=False, widget=line("owner/name", list="repos"))

    def __init__(self, *args: Any, call: Call, keys: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.call = call
        self.fields["key"] = forms.ModelChoiceField(keys, empty_label=None)
        if call not in calls.HOOKS and "repo" not in call.properties:
            self.fields["repo"].widget = forms.HiddenInput()
        self.own = [name for name in call.properties if name != "repo"]
        for name in self.own:
            self.fields[name] = _field(name, call.properties[name], name in call.required)

    def own_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.own]

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value and name != "key"}


def _field(name: str, schema: dict[str, Any], is_required: bool) -> forms.Field:
    usual = {"label": schema.get("title", name.capitalize()), "required": is_required}
    hint = schema.get("description", "Separated by commas" if schema["type"] == "array" else "")
    if "enum" in schema:
        return forms.ChoiceField(
            choices=[("", "Not given"), *((one, one) for one in schema["enum"])], **usual
        )
    if schema["type"] == "boolean":
        return forms.BooleanField(**usual)
    return forms.CharField(widget=area(3, hint) if name in LONG_TEXTS else line(hint), **usual)


@requires(Role.VIEWER)
def console(request: MemberRequest) -> HttpResponse:
    actor, offered = request.actor, calls.on_offer(request.actor)
    by_name = {call.name: call for group in offered.values() for call in group}
    call = by_name.get(request.GET.get("call", ""), by_name["lore_search"])
    keys = live_keys(request.user).filter(workspace=actor.workspace)
    form = CallForm(request.POST or None, initial=request.GET.dict(), call=call, keys=keys)
    context = {"offered": offered, "call": call, "form": form, "has_key": keys.exists()}
    if form.is_valid():
        with refusals_on(form):
            context |= _run(request, form)
    return render(request, "console/console.html", context | {"repos": names.in_use()[:MOST_REPOS]})


def _run(request: MemberRequest, form: CallForm) -> dict[str, Any]:
    arguments, actor = form.arguments(), request.actor
    question = arguments.get(form.call.question, "")
    # The buttons beside an answer send the question that it was to, whatever has been typed since.
    if (taught := request.POST.get("teach")) and question:
        question = arguments[form.call.question] = request.POST.get("asked") or question
        teach(memory := access.find(taught), question, actor=actor)
        messages.success(request, f"{memory} is now found by these words, and shortly by their meaning too.")
    result = calls.run(form.call, arguments, form.cleaned_data["key"], actor=actor)
    return {
        "result": result,
        "tokens": agent_text.tokens(result.text),
        "question": question,
        "may_teach": question and actor.may["member"] and actor.workspace.keeps_queries,
    }


@requires(Role.MEMBER)
def right_memories(request: MemberRequest) -> HttpResponse:
    """For finding the memory that should have come."""
    query, active = (
        make_visible(request.GET.get("find", "")).strip(),
        Memory.objects.filter(status=Status.ACTIVE),
    )
    found = [named] if (named := access.by_id(query)) else []
    if query and not found:
        found = [match.memory for match in rank(query, active, MOST_CANDIDATES)]
    return render(request, "console/_found.html", {"found": found, "query": query})
