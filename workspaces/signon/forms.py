from django import forms

from workspaces.signon.models import JOINING_ROLES, Requirement


class EmailDomainForm(forms.Form):
    name = forms.CharField(
        label="Add a domain", max_length=320, widget=forms.TextInput({"placeholder": "example.com"})
    )


class OidcForm(forms.Form):
    issuer = forms.CharField(max_length=2000, widget=forms.URLInput({"placeholder": "https://"}))
    client_id = forms.CharField(label="Client ID", max_length=500)
    secret = forms.CharField(
        label="Client secret",
        max_length=2000,
        required=False,
        help_text="It is stored encrypted, and not shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class SamlForm(forms.Form):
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


class PolicyForm(forms.Form):
    required_of = forms.ChoiceField(label="Required of", choices=Requirement.choices)
    role = forms.ChoiceField(label="Newcomers' role", choices=JOINING_ROLES)
