"""Forms only collect. The actions check what was typed, by the same rules as for agents."""

from typing import Any

from django import forms

from memories.intake.drafts import TITLE_LIMIT
from memories.models import Kind
from memories.pages.forms import area, line
from memories.teamwork.models import Priority, Type
from memories.teamwork.tickets import people
from workspaces.actors import Actor


def assignee_choices(actor: Actor) -> list[tuple[str, str]]:
    members = [(member.user.email, str(member.user)) for member in people.candidates(actor)]
    return [(people.NOBODY, "Nobody"), *members]


class TicketForm(forms.Form):
    title = forms.CharField(widget=line("What is to be done", autofocus=True, maxlength=TITLE_LIMIT))
    body = forms.CharField(
        label="Description",
        required=False,
        strip=False,
        widget=area(8, "What whoever takes it needs to know. Markdown works."),
    )
    type = forms.ChoiceField(choices=Type.choices, initial=Type.TASK)
    repo = forms.CharField(label="Repository", required=False, widget=line("owner/name"))


class NewTicketForm(TicketForm):
    priority = forms.ChoiceField(choices=Priority.choices, initial=Priority.MEDIUM)

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["assignee"] = forms.ChoiceField(choices=assignee_choices(actor), required=False)
        if len(actor.domains) > 1:
            domains = [(domain.slug, domain.name) for domain in actor.domains.values()]
            self.fields["domain"] = forms.ChoiceField(
                choices=[("", "By its repository"), *domains], required=False
            )


class CommentForm(forms.Form):
    comment = forms.CharField(strip=False, widget=area(3, "For whoever works on it next"))


class TicketLessonForm(forms.Form):
    title = forms.CharField(widget=line("The lesson in one line", autofocus=True, maxlength=TITLE_LIMIT))
    body = forms.CharField(
        strip=False, widget=area(6, "What a teammate's agent should know. Markdown works.")
    )
    why = forms.CharField(required=False, widget=area(2, "The reason or the evidence"))
    kind = forms.ChoiceField(choices=Kind.choices, initial=Kind.FIX)
