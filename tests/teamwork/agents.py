"""An agent with hooks, as the server meets it."""

import uuid
from datetime import timedelta

import time_machine
from django.utils import timezone

from memories.teamwork.models import Run

REPO = "acme/shop"
POOL = "PgBouncer causes `prepared statement already exists` errors in psycopg"
POOL_BODY = "Set prepare_threshold to None when psycopg connects through PgBouncer in transaction mode."
ABOUT_POOL = "psycopg fails through PgBouncer with: prepared statement already exists"


def is_reminder(told):
    return told.startswith("Teamlore: you were already told the best match") and "\n" not in told


def minutes_later(minutes):
    return time_machine.travel(timezone.now() + timedelta(minutes=minutes))


class Agent:
    def __init__(self, person, **usual):
        self.person = person
        self.usual = {"client": "claude", "session": str(uuid.uuid4()), "repo": REPO} | usual

    def send(self, event, **fields):
        return self.person.api("POST", "hooks", self.usual | {"event": event} | fields)

    def fire(self, event, **fields):
        reply = self.person.ok("POST", "hooks", self.usual | {"event": event} | fields)
        self.run_id = reply["run"]
        return reply

    def start(self, **fields):
        return self.fire("start", **{"fresh": True} | fields)["context"]

    def prompt(self, text=ABOUT_POOL, **fields):
        return self.fire("prompt", text=text, **fields)["context"]

    def edit(self, *paths, **fields):
        return self.fire("edit", paths=list(paths), **fields)["context"]

    def read(self, *paths, **fields):
        return self.fire("read", paths=list(paths), **fields)["context"]

    def stop(self, **fields):
        return self.fire("stop", **fields)["request"]

    def tool(self, name, /, subagent="", **arguments):
        """A call as a client makes it: first the hook, then MCP."""
        self.fire("tool", tool=name, arguments=arguments, agent=subagent)
        return self.person.full_tool(name, **arguments)

    def learn(self, title=POOL, body=POOL_BODY, **fields):
        return self.tool("lore_learn", title=title, body=body, **fields)[1:9]

    @property
    def run(self):
        with self.person.team.scope():
            return Run.objects.get(pk=self.run_id)
