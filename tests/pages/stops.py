"""Which pages there are. They come from the table of URLs, so a new one is visited or has to be named."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.urls import resolve

from memories.models import Memory
from memories.repositories.models import Repository
from memories.review.models import Concern
from memories.teamwork.models import Run, Ticket
from memories.transfer.models import Import
from tests.access.routes import all_routes
from workspaces.tenancy import scope

# Routes that answer a GET, and not with a page of their own.
LEFT_OUT = {
    r"api/v1/(?!docs)|mcp|scim/|webhooks/|healthz|readyz|metrics|\\.well": "for programs",
    r"client/(?!confirm)|oauth/(?!authorize)": "for programs",
    r"sso/.+/(acs|metadata)|accounts/with/": "steps of a trip to a provider, whose pages are visited",
    r"accounts/(email|password/set)/|accounts/2fa/webauthn/login|w/.+/billing/return": "they redirect",
    r"accounts/2fa/.+/download|admin/jsi18n|docs/images/": "files",
    r"w/.+/(status|calling)/": "parts of the Connect page",
    r"w/.+/(palette|memories/filters|candidates|console/memories|comments/people)/": "what a dialog offers",
    r"w/.+/residency/move/\\Z": "a part of the Residency page",
    r"admin/(?!login).+/(add|history|delete)/|admin/.+object_id>\.\+\)/\\Z": "Django's own, or switched off",
    r"admin/(logout|password_change|\(\?P<url>)": "they redirect",
}
# Other states of a page, by its route's name.
VARIANTS = {
    "memories": ["q=retry+database+connection", "kind=fix&pinned=true&tag=none"],
    "connect": ["by=key", "by=sign-in"],
    "console": ["call=lore_learn"],
    "inbox": ["show=proposals"],
    "audit": ["trail=memories"],
    "metric_rows": ["figure=learned"],
    "withdrawals": ["writer={person}&since=2020-01-01"],
}


@dataclass
class Stop:
    name: str
    address: str
    cookies: dict = field(default_factory=dict)
    status: int = 200
    # What the application answered in a state that a browser cannot ask for, such as a fault.
    recorded: dict | None = None


def cookies_of(client):
    session = client.cookies.get(settings.SESSION_COOKIE_NAME)
    return {session.key: session.value} if session else {}


def samples_in(team):
    """The fullest thing of each kind, for the parts of addresses."""
    workspace = team.workspace
    with scope.enter(team.owner.actor):
        concerned = Memory.objects.filter(pk__in=Concern.objects.filter(closed_at=None).values("memory"))
        things = {
            "short_id": concerned.order_by("-version", "created_at").values_list("short_id"),
            "run_id": Run.objects.filter(holdout=None)
            .order_by("-calls_tied", "started_at")
            .values_list("pk"),
            "import_id": Import.objects.order_by("created_at").values_list("pk"),
            "repository_id": Repository.objects.order_by("-file_count", "name").values_list("pk"),
            "channel_id": workspace.channels.values_list("pk"),
            "group_id": workspace.groups.order_by("created_at").values_list("pk"),
            "domain_id": workspace.domains.order_by("-created_at").values_list("pk"),
            "member_id": workspace.memberships.exclude(user=team.owner.user)
            .order_by("created_at")
            .values_list("pk"),
        }
        found = {part: row[0] for part, rows in things.items() for row in rows[:1]}
        ticket = {"ticket_id": "T-1"} if Ticket.objects.exists() else {}
    return {"workspace": workspace.slug, "person": team.owner.user.pk} | ticket | found


def addresses_in(team, variants=VARIANTS, only=""):
    """Each page of the workspace for which it has something to show, by name."""
    samples, found = samples_in(team), {}
    for route in _routes():
        if route.regex.startswith("w/") and route.parts <= samples.keys():
            address = route.address(samples)
            name = resolve(address).url_name
            if re.search(only, name) and team.owner.browser.get(address).status_code not in (302, 405):
                queries = [query.format(**samples) for query in variants.get(name, [])]
                found[name] = address
                found |= {f"{name}-{n}": f"{address}?{query}" for n, query in enumerate(queries, 2)}
    return found


def other_states_in(team):
    """A review item's page differs with the reason for it, and an import's with how far it is."""
    with scope.enter(team.owner.actor):
        items = Concern.objects.filter(closed_at=None, is_mirror=False).values_list(
            "reason", "memory__short_id"
        )
        imports = Import.objects.values_list("state", "pk")
        pages = (("review_item", items), ("import", imports))
        return {f"{page}-{state}": team.url(page, one) for page, rows in pages for state, one in rows}


def stops_at(addresses, person, scene):
    return [
        Stop(f"{scene}-{name}", address, cookies_of(person.browser)) for name, address in addresses.items()
    ]


def unvisited(stops, team):
    """Routes that are neither visited nor left out, and do not refuse a GET."""
    seen = {resolve(unquote(urlsplit(stop.address).path)).route for stop in stops if stop.status != 404}
    addresses = (route.address({"workspace": team.workspace.slug}) for route in _routes())
    return [
        address
        for address in addresses
        if resolve(address).route not in seen and team.owner.browser.get(address).status_code != 405
    ]


def _routes():
    return [route for route in all_routes() if not re.match("|".join(LEFT_OUT), route.regex)]
