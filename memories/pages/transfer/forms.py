from typing import Any

from django import forms

from memories.pages.forms import line
from workspaces.actors import Actor


class ImportForm(forms.Form):
    repo = forms.CharField(
        label="Repository",
        required=False,
        widget=line("owner/name, or its address"),
        help_text="The one that these notes are about, if any.",
    )
    domain = forms.ChoiceField(required=False)

    ANY_DOMAIN = "By repository, or as the files say"

    def __init__(self, *args: Any, actor: Actor) -> None:
        super().__init__(*args)
        choices = [(domain.slug, domain.name) for domain in actor.domains.values()]
        self.fields["domain"] = forms.ChoiceField(required=False, choices=[("", self.ANY_DOMAIN), *choices])


class ExportForm(ImportForm):
    repo = forms.CharField(label="Repository", required=False, widget=line("All, or owner/name"))

    ANY_DOMAIN = "All that you can read"
