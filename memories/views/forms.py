"""Forms only collect. The actions check what was typed, by the same rules as for agents."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from memories.actions.access import by_id
from memories.actions.decide import Choice, Ruling
from memories.actions.withdraw import Writer
from memories.models import Kind, Memory, Revision, Verdict
from memories.repositories import names
from memories.validation import drafts
from workspaces import seen
from workspaces.errors import Invalid
from workspaces.models import Key
from workspaces.tenancy.actors import Actor


class DateInput(forms.DateInput):
    input_type = "date"


def area(rows: int, placeholder: str = "") -> forms.Textarea:
    return forms.Textarea({"rows": rows, "placeholder": placeholder, "dir": "auto"})


def line(placeholder: str, **attributes: Any) -> forms.TextInput:
    return forms.TextInput({"placeholder": placeholder, "autocomplete": "off", "dir": "auto", **attributes})


class RepoField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(label="Repository", **options)

    def validate(self, value: str) -> None:
        super().validate(value)
        if value and not names.looks_like_repo(value):
            raise forms.ValidationError(names.NO_REPO)


def previewed(request: HttpRequest, form: forms.Form) -> HttpResponse:
    """A preview and its action share one form, so that the action cannot miss what was typed in between."""
    query = {name: value for name in form.fields if (value := request.POST.get(name))}
    return redirect(f"{request.path}?{urlencode(query)}")


class MemoryForm(forms.Form):
    title = forms.CharField(
        widget=line("What you learned, in one line", autofocus=True, maxlength=drafts.TITLE_LIMIT)
    )
    body = forms.CharField(
        strip=False, widget=area(10, "What a teammate's agent should know. Markdown works.")
    )
    why = forms.CharField(required=False, widget=area(3, "The reason or the evidence"))
    kind = forms.ChoiceField(choices=Kind.choices, initial=Kind.FACT)
    repo = RepoField(required=False, widget=line("owner/name"))
    paths = forms.CharField(required=False, widget=area(2, "One a line"))
    tags = forms.CharField(required=False, widget=line("Separated by commas"))
    topic = forms.CharField(required=False, widget=line("project/topic"))
    expires_on = forms.DateField(label="Expires", required=False, widget=DateInput(format="%Y-%m-%d"))

    @staticmethod
    def values_of(content: Memory | Revision) -> dict[str, Any]:
        return content.content | {"paths": "\n".join(content.paths), "tags": ", ".join(content.tags)}

    def clean_paths(self) -> list[str]:
        return self.cleaned_data["paths"].splitlines()


class NewMemoryForm(MemoryForm):
    domain = forms.ChoiceField(required=False)
    supersedes = forms.CharField(required=False, widget=forms.HiddenInput)
    # The memory that has the topic, once the writer has been shown it.
    seen = seen.field(initial=seen.token())

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [(domain.slug, domain.name) for domain in actor.domains.values()]
        if len(choices) > 1:
            self.fields["domain"] = forms.ChoiceField(
                choices=[("", "By its repository"), *choices], required=False
            )
        else:
            del self.fields["domain"]


class CorrectionForm(seen.EditForm, MemoryForm):
    version = forms.IntegerField(widget=forms.HiddenInput, min_value=1, max_value=2**31 - 1)
    warnings = seen.field()

    def report_clash(self, name: str) -> None:
        """The page shows all that the other editor changed, as a diff."""


class FlagForm(forms.Form):
    verdict = forms.ChoiceField(
        label="What is wrong with it?",
        choices=[(Verdict.OUTDATED, "It used to be true"), (Verdict.WRONG, "It was never true")],
    )
    note = forms.CharField(
        label="What is true instead?",
        required=False,
        help_text="Agents see this with the memory until someone has reviewed it.",
        widget=forms.Textarea({"rows": 3, "maxlength": drafts.NOTE_LIMIT, "autofocus": True}),
    )


class RulingForm(forms.Form):
    choice = forms.TypedChoiceField(choices=Choice.choices, coerce=Choice)
    other = forms.CharField(required=False)
    other_yields = forms.BooleanField(required=False)
    assignee = forms.UUIDField(required=False)
    proposal = forms.UUIDField(required=False)
    reason = forms.CharField(required=False)

    def ruling(self) -> Ruling:
        if not self.is_valid():
            raise Invalid("That is not one of the decisions on offer.")
        data = self.cleaned_data
        reference = data["other"]
        other = by_id(reference) if reference else None
        if reference and other is None:
            raise Invalid("There is no memory with that id.")
        return Ruling(
            data["choice"], other, data["other_yields"], data["assignee"], data["proposal"], data["reason"]
        )


class WithdrawalForm(forms.Form):
    writer = forms.ChoiceField(label="Written by")
    since = forms.DateTimeField(
        label="Since the start of", widget=DateInput(format="%Y-%m-%d"), initial=timezone.localdate
    )

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        keys = list(actor.workspace.keys.select_related("user").order_by("user__email", "created_at"))
        # From the keys too, which remain when a person has been removed.
        people = {member.user for member in actor.workspace.memberships.select_related("user")}
        people |= {key.user for key in keys if key.user}
        by_person = {str(one.pk): {"name": str(one), "person_id": one.pk} for one in sorted(people, key=str)}
        by_key = {str(key.pk): {"name": _key_name(key), "key_id": key.pk} for key in keys}
        self.writers: dict[str, dict[str, Any]] = by_person | by_key
        groups = [
            (label, [(value, writer["name"]) for value, writer in writers.items()])
            for label, writers in (("A person, with all their keys", by_person), ("One key", by_key))
        ]
        self.fields["writer"] = forms.ChoiceField(label="Written by", choices=[("", "Choose…"), *groups])

    def chosen(self) -> Writer:
        return Writer(since=self.cleaned_data["since"], **self.writers[self.cleaned_data["writer"]])


def _key_name(key: Key) -> str:
    owner = f"{key.user}'s" if key.user else "the service"
    return f"{owner} key “{key}” (…{key.ending})"
