"""Forms only collect. The actions check what was typed, by the same rules as for agents."""

from typing import Any

from django import forms
from django.db.models import Q

from memories.intake.drafts import TITLE_LIMIT
from memories.models import Kind
from memories.pages.forms import area, line
from memories.teamwork.models import Priority, State, Ticket, Type
from memories.teamwork.tickets import people
from workspaces.actors import Actor
from workspaces.seen import EditForm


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


class EditTicketForm(EditForm, TicketForm):
    pass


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


class ProgressForm(EditForm):
    """All that can be changed on a ticket's page, so that one press saves it all."""

    state = forms.ChoiceField(choices=State.choices)
    priority = forms.ChoiceField(choices=Priority.choices)
    comment = forms.CharField(required=False, strip=False, widget=area(3, "For whoever works on it next"))
    memories = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, ticket: Ticket, actor: Actor) -> None:
        choices = assignee_choices(actor)
        holder = actor.workspace.memberships.filter(Q(user_id=ticket.assignee_id)).first()
        assignee = holder.user.email if holder else people.NOBODY
        if ticket.assignee_id and assignee not in dict(choices[1:]):
            # A service key, or someone who has since left.
            assignee = str(ticket.assignee_id)
            choices.insert(0, (assignee, ticket.assignee_name))
        super().__init__(
            data, initial={"state": ticket.state, "priority": ticket.priority, "assignee": assignee}
        )
        self.fields["assignee"] = forms.ChoiceField(choices=choices)
        for menu in self.menus:
            menu.field.widget.attrs |= {
                "form": "progress",
                "class": "small grow",
                "aria-label": menu.label,
                "data-reveals": True,
            }

    @property
    def menus(self) -> list[forms.BoundField]:
        return [self["state"], self["priority"], self["assignee"]]


class TicketLessonForm(forms.Form):
    title = forms.CharField(widget=line("The lesson in one line", autofocus=True, maxlength=TITLE_LIMIT))
    body = forms.CharField(
        strip=False, widget=area(6, "What a teammate's agent should know. Markdown works.")
    )
    why = forms.CharField(required=False, widget=area(2, "The reason or the evidence"))
    kind = forms.ChoiceField(choices=Kind.choices, initial=Kind.FIX)
