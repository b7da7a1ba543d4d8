from django import forms

from workspaces import seen
from workspaces.signon.models import JOINING_ROLES, Requirement


class EmailDomainForm(forms.Form):
    name = forms.CharField(
        label="Add a domain", max_length=320, widget=forms.TextInput({"placeholder": "example.com"})
    )


class ProviderForm(forms.Form):
    """Not an `EditForm`: one admin's secret must never be joined to another's issuer."""

    seen = seen.field()


class OidcForm(ProviderForm):
    issuer = forms.CharField(max_length=2000, widget=forms.URLInput({"placeholder": "https://"}))
    client_id = forms.CharField(label="Client ID", max_length=500)
    secret = forms.CharField(
        label="Client secret",
        max_length=2000,
        required=False,
        help_text="It is stored encrypted, and not shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class SamlForm(ProviderForm):
    metadata_url = forms.CharField(
        label="Metadata URL",
        max_length=2000,
        required=False,
        widget=forms.URLInput({"placeholder": "https://"}),
    )
    metadata = forms.CharField(
        label="Or the metadata's XML",
        required=False,
        widget=forms.Textarea({"rows": 5, "spellcheck": "false"}),
    )


class PolicyForm(seen.EditForm):
    required_of = forms.ChoiceField(label="Required of", choices=Requirement.choices)
    role = forms.ChoiceField(label="Newcomers' role", choices=JOINING_ROLES)
