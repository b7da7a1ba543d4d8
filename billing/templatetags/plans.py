from dataclasses import dataclass, field

from django import template

from billing import gateway
from billing.alerts import Alert, alerts_for
from billing.models import Account
from workspaces.models import NEARLY_FULL, Role
from workspaces.tenancy.actors import Actor

register = template.Library()
register.filter(gateway.money)


@dataclass(frozen=True)
class Standing:
    tab: str = ""
    is_subscribed: bool = False
    alerts: list[Alert] = field(default_factory=list)


@register.simple_tag
def plan_of(actor: Actor) -> Standing:
    """What pages other than the plan's own show of it, and only to owners."""
    if not actor.is_at_least(Role.OWNER):
        return Standing()
    account = Account.objects.filter(workspace=actor.workspace).first() or Account()
    if gateway.is_configured():
        return Standing("Billing", account.is_subscribed, alerts_for(account, actor.workspace))
    return Standing("Plan", alerts=alerts_for(account, actor.workspace)) if account.applied else Standing()


@register.filter
def fullness(used: int, limit: int) -> str:
    return "bad" if used > limit else "warn" if used >= limit * NEARLY_FULL else ""
