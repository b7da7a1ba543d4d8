"""An admin's part: starting and stopping a holdout, and the prices."""

from itertools import zip_longest
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories.intake.drafts import NAME_LIMIT
from memories.teamwork import holdouts, pricing, runs
from memories.teamwork.pricing import ANY_OTHER, HIGHEST, KINDS, MOST_MODELS
from workspaces import seen
from workspaces.access import MemberRequest, requires
from workspaces.actors import Actor
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.seen import EditForm

RUNS_LOOKED_AT = 5_000


class PricesForm(EditForm):
    currency = forms.CharField(max_length=3, help_text="A code such as USD or EUR. Nothing is converted.")
    per_memory = forms.FloatField(
        label="Cost of people's time for each new memory",
        required=False,
        min_value=0,
        max_value=HIGHEST,
        help_text="What reviewing or writing one by hand costs you on average. The tokens that an agent "
        "spends on writing are counted with its run anyway.",
    )


class RatesForm(EditForm):
    # The model that the row was for. The rows may be in another order by the time that they are saved.
    row_of = forms.CharField(required=False, widget=forms.HiddenInput)
    model = forms.CharField(
        max_length=NAME_LIMIT, required=False, widget=forms.TextInput({"placeholder": "Another model"})
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for kind in KINDS:
            self.fields[kind] = forms.FloatField(required=False, min_value=0, max_value=HIGHEST)
        for one in self.visible_fields():
            one.field.widget.attrs["aria-label"] = f"{one.label}, {self.initial.get('model') or 'new row'}"

    @property
    def is_priced(self) -> bool:
        return self.cleaned_data.get("input") is not None

    def clean(self) -> None:
        given = [self.cleaned_data.get(kind) is not None for kind in KINDS]
        if any(given) and not self.errors and not (all(given) and self.cleaned_data["model"]):
            raise forms.ValidationError("Give the model and all three prices, or none of the prices.")


RatesForms = forms.formset_factory(RatesForm, max_num=MOST_MODELS, validate_max=True)


@requires(Role.ADMIN)
@require_POST
def start_holdout(request: MemberRequest) -> HttpResponse:
    holdout = holdouts.start_holdout(request.POST, actor=request.actor)
    messages.success(request, f"The holdout has started: {holdout.percent}% of new runs get no memory.")
    return redirect("worth", request.actor.workspace.slug)


@requires(Role.ADMIN)
@require_POST
def stop_holdout(request: MemberRequest) -> HttpResponse:
    if running := holdouts.running():
        news = f"that holdout has been stopped, and {running} is running now."
        seen.require(request.POST.get("seen", ""), seen.token(running.pk), news)
    holdouts.stop_holdout(actor=request.actor)
    messages.success(request, "The holdout has stopped, and every run has memory again.")
    return redirect("worth", request.actor.workspace.slug)


@requires(Role.ADMIN)
def prices(request: MemberRequest) -> HttpResponse:
    current, sent = pricing.current(), request.POST if request.method == "POST" else None
    form = PricesForm(sent, initial={"currency": current.currency, "per_memory": current.per_memory or None})
    names = list(dict.fromkeys([*sorted(current.by_model.keys() - {ANY_OTHER}), *_in_use(request.actor)]))
    listed = [*names[: MOST_MODELS - 1], ANY_OTHER]
    if sent:
        shown = zip_longest(range(MOST_MODELS), listed, fillvalue="")
        listed = [sent.get(f"form-{place}-row_of", name) for place, name in shown]
    rows = [{"row_of": name, "model": name, **current.by_model.get(name, {})} for name in listed]
    rates = RatesForms(sent, initial=rows)
    if form.is_valid() and rates.is_valid():
        changed = [row for row in rates if row.changes]
        models: dict[str, Any] = {row.initial.get("model", ""): None for row in changed}
        models |= {row.cleaned_data["model"]: row.cleaned_data for row in changed if row.is_priced}
        with refusals_on(form):
            pricing.change_prices(form.changes, models, actor=request.actor)
            messages.success(request, "The prices are saved.")
            return redirect("worth", request.actor.workspace.slug)
    return render(request, "insights/worth/prices.html", {"form": form, "rates": rates, "section": "worth"})


def _in_use(actor: Actor) -> list[str]:
    latest = runs.in_sight(actor).exclude(model="").order_by("-started_at")[:RUNS_LOOKED_AT]
    return sorted(set(latest.values_list("model", flat=True)))
