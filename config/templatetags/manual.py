"""Where each of the product's pages is explained in the manual."""

from django import template
from django.urls import reverse

from workspaces.auth.access import route_of

register = template.Library()

# From a place in the manual to the routes that it explains.
EXPLAINS = {
    "concepts#a-memory": ["memory"],
    "agents#connect-your-agent": ["connect"],
    "agents#record-a-memory": ["write", "record_from_ticket"],
    "agents#see-who-is-working-on-what": ["activity", "runs", "run"],
    "agents#share-work-through-tickets": ["board", "ticket", "new_ticket", "edit_ticket"],
    "agents#when-your-agent-is-told-nothing": ["console"],
    "repositories#sync-after-each-push": ["repositories", "enable_webhook"],
    "repositories#find-where-memories-are-missing": ["repository"],
    "import-export#import-other-files": ["imports", "import"],
    "import-export#export": ["export"],
    "curating#review-the-queue": ["review", "review_item"],
    "curating#re-check-old-memories": ["unused"],
    "curating#tidy-many-memories-at-once": ["memories", "tags", "recent_changes"],
    "curating#discuss-a-memory": ["inbox"],
    "curating#who-may-change-a-memory": ["correct"],
    "administration": ["general"],
    "administration#invite-people": ["members", "invite"],
    "administration#groups": ["groups", "edit_group"],
    "administration#separate-knowledge-with-domains": ["domains", "new_domain", "edit_domain"],
    "administration#respond-to-a-leaked-key-or-a-bad-agent": ["withdrawals"],
    "administration#send-notifications-to-a-chat": ["channels", "channel"],
    "administration#decide-what-is-recorded": ["privacy"],
    "administration#see-who-did-what": ["audit"],
    "administration#erase-a-persons-data": ["erase_member"],
    "administration#pay-for-a-plan": ["billing", "billing_change"],
    "sign-on#prove-your-e-mail-domain": ["signon"],
    "sign-on#connect-your-identity-provider": ["set_up_oidc", "set_up_saml"],
    "sign-on#provision-people-with-scim": ["scim"],
    "measuring#see-how-memory-is-used": ["overview", "usage", "sharing", "trust", "metric_rows"],
    "measuring#find-what-is-missing": ["gaps"],
    "measuring#find-out-whether-it-pays": ["worth", "worth_runs", "prices"],
    "scaling#keep-data-in-a-region": ["residency"],
}
PLACES = {route: place for place, routes in EXPLAINS.items() for route in routes}


@register.simple_tag(takes_context=True)
def help_url(context: template.RequestContext) -> str:
    """A form that is shown again under the address that it was sent to leads to the index."""
    page, mark, anchor = PLACES.get(route_of(context["request"]) or "", "").partition("#")
    return reverse("manual", args=[page] if page else []) + mark + anchor
