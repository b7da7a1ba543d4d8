from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.forms.renderers import TemplatesSetting

from workspaces.errors import Conflict, Invalid, RetryLater
from workspaces.middleware import TIME_ZONES
from workspaces.models import Language, Membership, User, Workspace
from workspaces.seen import EditForm
from workspaces.tenancy.regions import everywhere

MAIL_CHOICES = ["mails_mentions", "mails_assignments", "mails_flags", "mails_comments", "mails_proposals"]


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Puts an action's refusal on the form, which is then shown again with what was typed."""
    try:
        yield
    except Invalid as refusal:
        form.add_error(refusal.field if refusal.field in form.fields else None, str(refusal))
    except (Conflict, RetryLater) as refusal:
        form.add_error(None, str(refusal))


class NewcomerForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=100, widget=forms.TextInput({"autofocus": True}))
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        help_text="At least 8 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class RegionForm(forms.Form):
    """Asks for a new workspace's language, and for its region if there is a choice."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["language"] = forms.ChoiceField(
            label="Your team writes in",
            choices=Language.choices,
            required=False,
            help_text="With many, a search in one language finds a memory in another.",
        )
        if len(regions := everywhere()) > 1:
            self.fields["region"] = forms.ChoiceField(
                choices=[(region.name, region.label) for region in regions],
                help_text="Where its memories are stored. An owner can move them later.",
            )


class FirstOwnerForm(RegionForm, NewcomerForm):
    email = forms.EmailField(label="E-mail", max_length=254)
    workspace_name = forms.CharField(label="Workspace", max_length=80, help_text="Your team or company.")

    field_order = ["name", "email", "password", "workspace_name"]


class WorkspaceForm(forms.Form):
    name = forms.CharField(label="Workspace name", max_length=80)


class NewWorkspaceForm(RegionForm, WorkspaceForm):
    pass


class ProfileForm(EditForm, forms.ModelForm[User]):
    time_zone = forms.ChoiceField(
        required=False,
        choices=[("", "My browser's"), *((zone, zone.replace("_", " ")) for zone in sorted(TIME_ZONES))],
    )

    class Meta:
        model = User
        fields = ["name", "time_zone", "wants_digest", *MAIL_CHOICES]
        labels = {"wants_digest": "it is Monday, and something awaits review"}
        help_texts = {"name": "Teammates and their agents see it beside what you write."}

    @property
    def mail_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in (*MAIL_CHOICES, "wants_digest")]


class MembersField(forms.ModelMultipleChoiceField[Membership]):
    widget = forms.CheckboxSelectMultiple({"class": "choices"})

    def __init__(self, workspace: Workspace) -> None:
        members = workspace.memberships.select_related("user").order_by("user__name", "user__email")
        super().__init__(members, required=False)

    def label_from_instance(self, obj: Membership) -> str:
        return f"{obj.user.name} ({obj.user.email})" if obj.user.name else obj.user.email
