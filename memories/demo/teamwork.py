"""The sample's tickets, runs and presence, made through the same actions as real ones."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.db.models import F
from django.utils import timezone

from memories.actions.asking import ask
from memories.models import Hit, Search
from memories.teamwork import calling, tying
from memories.teamwork.hooks.answering import handle_event
from memories.teamwork.hooks.events import CLIENTS
from memories.teamwork.models import Entry, Run, Ticket
from memories.teamwork.tickets.actions import change_ticket, claim_ticket, file_ticket
from workspaces import scope
from workspaces.actors import Actor

if TYPE_CHECKING:
    from memories.demo.building import Sample

API, SHOP = "sample/shop-api", "sample/storefront"
# Title, type, priority, repository, and the memory that bears on it.
TICKETS = {
    "refunds": ("Hold a refund event until its charge has arrived", "bug", "critical", API, "webhooks"),
    "tax": ("Show tax for each line on the invoice", "feature", "high", API, "tax"),
    "wallet": ("The wallet sheet closes at once in Safari", "bug", "high", SHOP, "safari"),
    "flaky": ("Give each test worker its own Redis database", "task", "medium", API, "flaky"),
    "isbn": ("Searching for an ISBN that ends in X finds nothing", "bug", "medium", API, "isbn"),
    "covers": ("Serve covers as AVIF where the browser takes it", "feature", "low", SHOP, "images"),
    "carrier": ("Does the carrier bill us for a label that is never used?", "question", "medium", "", ""),
    "feed": ("Accented titles are garbled after the stock import", "bug", "high", API, "feed"),
}
# Who, how many minutes ago it began, its branch, its files, and the state in which it left its ticket.
RUNS = {
    "feed": (0, 1500, "fix/feed-encoding", ["shop/stock/feed.py", "tests/test_feed.py"], "done"),
    "flaky": (1, 300, "test-isolation", ["tests/conftest.py"], "review"),
    "refunds": (2, 42, "fix/early-refunds", ["shop/payments/events.py", "shop/orders/models.py"], ""),
    "wallet": (3, 18, "fix/safari-wallet", ["src/checkout/Wallet.tsx"], ""),
    "tax": (1, 9, "invoice-tax-lines", ["shop/invoices/render.py", "shop/orders/models.py"], ""),
}
RUN_TAKES = timedelta(minutes=25)


def add_teamwork(sample: "Sample") -> None:
    """Call it once the sample's memories are indexed. It adds no memory and no reaction."""
    with scope.enter(Actor.system(sample.workspace)):
        tickets = {name: _file(sample, *ticket) for name, ticket in TICKETS.items()}
        workers = [agent for agent in sample.agents.values() if agent.may["member"]]
        for name, (place, minutes, branch, paths, state) in RUNS.items():
            with _begun(timedelta(minutes=minutes)):
                _work(workers[place % len(workers)], tickets[name], branch, paths, state)
        with scope.writing():
            Run.objects.filter(branch__in=[run[2] for run in RUNS.values() if run[4]]).update(
                seen_at=F("started_at") + RUN_TAKES, ended_at=F("started_at") + RUN_TAKES
            )


def _file(sample: "Sample", title: str, kind: str, priority: str, repo: str, memory: str) -> Ticket:
    linked = [sample.memories[memory].short_id] if memory else []
    body = "A sample ticket. The linked memory says what the team knows already." if linked else ""
    fields = {"title": title, "body": body, "type": kind, "priority": priority, "repo": repo}
    with _begun(timedelta(days=2)):
        return file_ticket(fields | {"memories": linked}, actor=sample.people["curator"]).ticket


def _work(agent: Actor, ticket: Ticket, branch: str, paths: list[str], state: str) -> None:
    client = next((short for short in CLIENTS if short in agent.client.lower()), "vscode")
    commit = hashlib.sha256(branch.encode()).hexdigest()[:40]
    usual = {"client": client, "session": branch, "repo": ticket.repo, "branch": branch, "commit": commit}

    def fire(event: str, **fields: Any) -> Run:
        return handle_event(usual | {"event": event, **fields}, actor=agent).run

    fire("start", fresh=True, model="sample-model")
    question = {"query": ticket.title, "limit": 2}
    fire("tool", tool="lore_search", arguments=question)
    with scope.enter(tying.tie(agent, {}, "lore_search", question)) as tied:
        calling.note_tool_call(tied)
        claim_ticket(ticket, {}, actor=tied)
        ask(question, actor=tied)
        fire("prompt")
        fire("edit", paths=paths)
        if not state:
            return
        change_ticket(ticket, {"state": state, "comment": f"Done on `{branch}`, with a test."}, actor=tied)
    fire("end", usage={"turns": 7 * len(paths), "input_tokens": 21_400 * len(paths), "output_tokens": 3_150})


@contextmanager
def _begun(ago: timedelta) -> Iterator[None]:
    """Moves what the block does into the past. Signs of life stay, so that live runs are live."""
    now = timezone.now()
    yield
    moved: list[tuple[Any, str]] = [(model, "created_at") for model in (Search, Hit, Ticket, Entry)]
    with scope.writing():
        for model, field in [*moved, (Run, "started_at"), (Ticket, "closed_at")]:
            model.objects.filter(**{f"{field}__gte": now}).update(**{field: F(field) - ago})
