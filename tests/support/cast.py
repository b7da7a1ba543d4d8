"""The standing cast: a workspace with a person in each role, who act through the real doors."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import cached_property

import time_machine
from django.db import connections
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from memories import tasks
from memories.embeddings.local import get_encoder
from memories.models import Memory
from workspaces.actions.keys import create_key
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person
from workspaces.actions.workspaces import ensure_workspace, slug_for
from workspaces.models import Membership, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor


def later(days):
    return time_machine.travel(timezone.now() + timedelta(days=days))


def at_once(calls):
    """Each call on a connection of its own; the test must be marked `committed`."""

    def run(call):
        try:
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def said(response):
    """The messages on a page."""
    return " ".join(map(str, response.context["messages"]))


class Team:
    def __init__(self, name, region=""):
        self.workspace, _ = ensure_workspace(slug_for(name), name, region=region)
        self.owner = self.add("Owner", Role.OWNER)

    admin = cached_property(lambda self: self.add("Admin", Role.ADMIN))
    curator = cached_property(lambda self: self.add("Curator", Role.CURATOR))
    member = cached_property(lambda self: self.add("Member", Role.MEMBER))
    teammate = cached_property(lambda self: self.add("Teammate", Role.MEMBER))
    viewer = cached_property(lambda self: self.add("Viewer", Role.VIEWER))

    def add(self, name, role=Role.MEMBER):
        user = ensure_person(f"{slug_for(name)}@{self.workspace.pk.hex[:8]}.example", name=name)
        return Person(self, add_member(user, role, actor=Actor.system(self.workspace)))

    def scope(self):
        return scope.enter(Actor.system(self.workspace))

    def url(self, route, *args):
        return reverse(route, args=[self.workspace.slug, *args])

    def work(self):
        """What the worker would do, until there is nothing left or it gets no further."""
        with self.scope():
            left = None
            while left != (left := tasks.unfinished().count()):
                tasks.process(str(self.workspace.pk))
        # The worker logs a failure and goes on, which a test must not overlook.
        assert left == 0 or get_encoder() is None

    def memory(self, short_id):
        with self.scope():
            return Memory.objects.get(short_id=short_id)

    def set_policy(self, **policy):
        self.workspace.domains.update(**policy)


class Person:
    def __init__(self, team, membership):
        self.team, self.membership, self.user = team, membership, membership.user
        self.key, self.secret = create_key("Laptop", actor=self.actor)

    @property
    def actor(self):
        return Actor.member(Membership.objects.get(pk=self.membership.pk))

    def with_new_key(self, **options):
        other = Person(self.team, self.membership)
        other.key, other.secret = create_key("Another", actor=self.actor, **options)
        return other

    # In a browser

    @cached_property
    def browser(self):
        client = Client()
        client.force_login(self.user)
        return client

    def visit(self, route, *args, **query):
        return self.browser.get(self.team.url(route, *args), query)

    def submit(self, route, *args, **form):
        return self.browser.post(self.team.url(route, *args), form, follow=True)

    # Over REST

    def send(self, method, path, body=None, **headers):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.secret}"} | headers
        return Client().generic(method, path, data, "application/json", headers=headers)

    def api(self, method, path, body=None):
        return self.send(method, f"/api/v1/{path}", body)

    def ok(self, method, path, body=None):
        response = self.api(method, path, body)
        assert response.status_code in (200, 201, 202), response.content
        return response.json()

    def learn(self, title, body=None, **fields):
        return self.ok("POST", "memories", {"title": title, "body": body or title, **fields})["id"]

    def read(self, short_id):
        return self.ok("GET", f"memories/{short_id}")

    def search(self, query, **fields):
        return [hit["id"] for hit in self.ok("POST", "search", {"query": query, **fields})["results"]]

    def react(self, short_id, verdict, note=""):
        return self.ok("POST", f"memories/{short_id}/reactions", {"verdict": verdict, "note": note})

    def decide(self, short_id, decision, **fields):
        return self.ok("POST", f"memories/{short_id}/decisions", {"decision": decision, **fields})

    def warnings(self, short_id):
        return [warning["reason"] for warning in self.read(short_id)["warnings"]]

    def queue(self):
        return [memory["id"] for memory in self.ok("GET", "review")["results"]]

    # Over MCP

    def rpc(self, method, params=None, **headers):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        return self.send("POST", "/mcp", message, **headers)

    def call(self, tool, **arguments):
        return self.rpc("tools/call", {"name": tool, "arguments": arguments}).json()["result"]

    def tool(self, tool, **arguments):
        """The text of a call that succeeds."""
        result = self.call(tool, **arguments)
        assert not result["isError"], result
        return result["content"][0]["text"]

    # With the full toolset

    def call_full(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.send("POST", "/mcp?tools=full", message).json()["result"]

    def full_tool(self, tool, **arguments):
        result = self.call_full(tool, **arguments)
        assert not result["isError"], result
        return result["content"][0]["text"]
