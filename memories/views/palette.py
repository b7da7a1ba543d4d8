"""The palette, which searches memories and goes to any page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote, urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import resolve, reverse

from memories.actions import access
from memories.curation.actions import QUERY_LIMIT, visible_views
from memories.models import Memory, Status
from memories.search.ranking import rank
from memories.teamwork.models import Ticket
from memories.validation.reader import make_visible
from memories.views.memories import BUILT_IN_VIEWS
from workspaces.auth.access import MemberRequest, memberships_in_sight, requires
from workspaces.models import Role

MOST_PLACES = 7
MOST_MEMORIES = 6
TICKET = re.compile(r"t-?(\d{1,9})", re.IGNORECASE)
# Each page's route, name and icon, and other words by which people look for it.
PAGES = [
    ("inbox", "Inbox", "inbox", "notifications mentions proposals"),
    ("memories", "Memories", "library", "list search"),
    ("review", "Review", "list-checks", "queue flags conflicts proposals"),
    ("write", "New memory", "plus", "write add create"),
    ("overview", "Overview", "layout-dashboard", "home metrics"),
    ("activity", "Activity", "activity", "feed"),
    ("board", "Board", "square-kanban", "tickets"),
    ("connect", "Connect", "plug", "keys agents install"),
    ("console", "Console", "square-terminal", "playground try mcp tools hooks"),
    ("tags", "Tags", "tags", "rename merge"),
    ("recent_changes", "Your recent changes", "history", "undo"),
    ("unused", "Old and unused", "archive", "review"),
    ("imports", "Import", "upload", "notes"),
    ("export", "Export", "download", "download"),
    ("new_ticket", "New ticket", "plus", "board create"),
    ("runs", "Runs", "bot", "sessions agents"),
    ("usage", "Usage", "chart-line", "metrics"),
    ("sharing", "Sharing", "chart-line", "metrics"),
    ("trust", "Trust", "chart-line", "metrics"),
    ("gaps", "Gaps", "message-circle-question-mark", "metrics unanswered"),
    ("worth", "Worth", "chart-line", "metrics holdout cost"),
    ("general", "Settings", "settings", "general workspace"),
    ("members", "Members", "users", "settings people seats roles"),
    ("invite", "Invite people", "user-plus", "settings members"),
    ("groups", "Groups", "users", "settings"),
    ("domains", "Domains", "layers", "settings restricted"),
    ("repositories", "Repositories", "git-branch", "settings"),
    ("signon", "Sign-on", "log-in", "settings sso saml oidc"),
    ("scim", "Provisioning", "users", "settings scim"),
    ("billing", "Plan", "credit-card", "settings billing invoices"),
    ("channels", "Channels", "webhook", "settings slack teams discord webhooks deliveries"),
    ("residency", "Residency", "globe", "settings region"),
    ("privacy", "Privacy", "shield", "settings retention"),
    ("withdrawals", "Withdrawals", "undo-2", "settings"),
    ("audit", "Audit", "scroll-text", "settings log trail"),
]


@dataclass(frozen=True)
class Place:
    label: str
    url: str
    icon: str
    hint: str = ""
    words: str = ""
    # Pages outside the workspace's frame are loaded whole.
    is_boosted: bool = True

    def answers_to(self, query: str) -> bool:
        own = re.findall(r"\w+", f"{self.label} {self.hint} {self.words}".casefold())
        typed = re.findall(r"\w+", query.casefold())
        return all(any(word.startswith(start) for word in own) for start in typed)


@requires(Role.VIEWER)
def palette(request: MemberRequest) -> HttpResponse:
    asked = request.GET.get("find", "")
    query = make_visible(asked).strip()[:QUERY_LIMIT]
    places = [place for place in _places(request) if place.answers_to(query)]
    places.sort(key=lambda place: not place.label.casefold().startswith(query.casefold()))
    context = {
        "asked": asked,
        "query": query,
        "places": [*_tickets(query), *places[:MOST_PLACES]],
        "memories": _memories(query) if len(query) > 1 else [],
    }
    return render(request, "memories/_palette.html", context)


def _places(request: MemberRequest) -> Iterator[Place]:
    actor = request.actor
    for route, label, icon, words in PAGES:
        url = reverse(route, args=[actor.workspace.slug])
        if actor.is_at_least(vars(resolve(unquote(url)).func)["rule"]):
            yield Place(label, url, icon, words=words)
    memories = reverse("memories", args=[actor.workspace.slug])
    for name, chosen in BUILT_IN_VIEWS.items():
        if chosen:
            yield Place(name, f"{memories}?{urlencode(chosen)}", "list-filter", "View")
    for view in visible_views(actor):
        yield Place(view.name, view.get_absolute_url(), "bookmark", "View")
    yield Place(
        "Profile", reverse("profile"), "user", words="account password mail notifications", is_boosted=False
    )
    yield Place(
        "Manual", reverse("manual"), "book-open", words="help docs documentation guide", is_boosted=False
    )
    for membership in (
        memberships_in_sight(request).exclude(workspace=actor.workspace).filter(workspace__erase_after=None)
    ):
        yield Place(membership.workspace.name, membership.workspace.get_absolute_url(), "boxes", "Workspace")


def _tickets(query: str) -> list[Place]:
    named = Ticket.objects.filter(number=found[1]) if (found := TICKET.fullmatch(query)) else []
    return [Place(one.title, one.get_absolute_url(), "square-kanban", str(one)) for one in named]


def _memories(query: str) -> list[Memory]:
    if named := access.by_id(query):
        return [named]
    matches = rank(query, Memory.objects.filter(status=Status.ACTIVE), MOST_MEMORIES)
    # A word that is only half typed makes a weak match, which is still worth showing if the title has it.
    return [
        one.memory for one in matches if not one.is_weak or query.casefold() in one.memory.title.casefold()
    ]
