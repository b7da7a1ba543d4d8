"""The operator's plans. Without Stripe's keys these pages say nothing of prices."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from billing import gateway
from billing.actions import plans, sync
from billing.gateway import money
from billing.models import Account, Plan
from workspaces.admin import Editable, EditModelForm, operator_in, site
from workspaces.errors import Conflict, Invalid
from workspaces.models import User

NO_DEFAULT = "No plan is the default, so a workspace that pays nothing has no limits."


class PlanForm(EditModelForm):
    def clean_price_id(self) -> str:
        price_id = self.cleaned_data["price_id"]
        if "price_id" not in self.changed_data:
            return price_id
        if self.instance.subscribers.exists():
            raise forms.ValidationError(
                "Workspaces subscribe at the present price. Add a plan for the new one."
            )
        try:
            copied = plans.read_price(price_id) if price_id else {"amount": 0, "currency": "", "period": ""}
        except gateway.Failed as failure:
            raise forms.ValidationError(f"Stripe did not give that price. {failure.cause}") from None
        except Invalid as refusal:
            raise forms.ValidationError(str(refusal)) from None
        for field, value in copied.items():
            setattr(self.instance, field, value)
        return price_id

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("is_default") and self.cleaned_data.get("price_id"):
            self.add_error(
                "is_default", "The default plan is what a workspace has for free, so it has no price."
            )


@admin.register(Plan, site=site)
class PlanAdmin(Editable):
    form = PlanForm

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        for_sale = ["is_default", "price_id", "is_offered", "trial_days"] if gateway.is_configured() else []
        return ["name", "seat_limit", "memory_limit", *for_sale]

    def get_list_display(self, request: HttpRequest) -> Any:
        return ["price" if field == "price_id" else field for field in self.get_fields(request)]

    def price(self, plan: Plan) -> str | None:
        return f"{money(plan.amount, plan.currency)} / seat / {plan.period}" if plan.price_id else None

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if gateway.is_configured() and not Plan.objects.filter(is_default=True).exists():
            messages.warning(request, NO_DEFAULT)
        return super().changelist_view(request, extra_context)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def save_model(self, request: HttpRequest, obj: Plan, form: Any, change: bool) -> None:
        plans.save_plan(obj, operator=cast(User, request.user))


@admin.register(Account, site=site)
class AccountAdmin(Editable):
    list_select_related = ["workspace", "granted_plan"]
    search_fields = ["workspace__name", "workspace__slug", "customer_id"]
    ordering = ["workspace__name"]
    actions = ["compare", "forget"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        from_stripe = ["status", "seats", "customer_id", "checked_at", "failure"]
        return ["applied", *(from_stripe if gateway.is_configured() else [])]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["granted_plan", "granted_seats", "granted_until", *self.get_readonly_fields(request)]

    def get_list_display(self, request: HttpRequest) -> Any:
        return ["__str__", "granted_plan", *self.get_readonly_fields(request)]

    def get_actions(self, request: HttpRequest) -> Any:
        return super().get_actions(request) if gateway.is_configured() else {}

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None or obj.workspace is not None

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        actor = operator_in(obj.workspace, request)
        plans.grant_plan(obj.granted_plan, seats=obj.granted_seats, until=obj.granted_until, actor=actor)
        if obj.granted_plan and obj.is_subscribed and gateway.is_configured():
            messages.warning(request, f"{obj} is still charged for its subscription until that is cancelled.")

    @admin.action(description="Compare with Stripe now")
    def compare(self, request: HttpRequest, accounts: QuerySet[Account]) -> None:
        for account in accounts.exclude(customer_id=""):
            try:
                sync.sync_account(account.pk)
                messages.success(request, f"{account} is up to date.")
            except gateway.Failed as failure:
                messages.error(request, f"{account}: {failure.cause}")

    @admin.action(description="Forget customers that Stripe does not have")
    def forget(self, request: HttpRequest, accounts: QuerySet[Account]) -> None:
        for account in accounts.exclude(customer_id=""):
            if account.workspace is None:
                continue
            try:
                plans.forget_customer(actor=operator_in(account.workspace, request))
                messages.success(request, f"{account} can subscribe afresh.")
            except gateway.Failed as failure:
                messages.error(request, f"{account}: {failure.cause}")
            except Conflict as refusal:
                messages.error(request, f"{account}: {refusal}")
