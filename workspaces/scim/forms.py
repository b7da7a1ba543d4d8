from django import forms

from workspaces.models import Role
from workspaces.scim.models import STARTING_ROLES
from workspaces.seen import EditForm


class StartingRoleForm(EditForm):
    role = forms.TypedChoiceField(
        label="Role for new people",
        choices=STARTING_ROLES,
        coerce=Role,
        help_text="A group can raise it. Those who are members already keep their own.",
    )


class RosterForm(forms.Form):
    q = forms.CharField(required=False, max_length=254)
    standing = forms.CharField(required=False)
