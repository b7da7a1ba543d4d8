"""Plays the part of `lore sync`, for tests that are about what the server makes of it."""

import hashlib

from memories.client.sketch import sketch
from memories.drift.models import Anchor
from tests.drift.checkouts import REPO, code

FILES = ["README.md", "src/billing/invoice.py", "src/billing/tax.py", "src/cart.py", "docs/deploy.md"]


def object_id(text):
    return hashlib.sha1(text.encode(errors="replace")).hexdigest()


def learn(person, body, **fields):
    return person.learn("A lesson", body, **{"repo": REPO} | fields)


def pinned(team, body):
    """Its moves are left to a person, so its warnings say what was found."""
    memory = learn(team.member, body)
    team.curator.decide(memory, "pin")
    return memory


def told(person, short_id):
    return sorted(warning["detail"] for warning in person.read(short_id)["warnings"])


def anchors(team, short_id):
    with team.scope():
        return sorted(Anchor.objects.filter(memory__short_id=short_id).values_list("path", flat=True))


class Lister:
    def __init__(self, person, paths):
        self.person, self.commit = person, ""
        self.texts = {path: code(ascii(path)) for path in paths}

    def listing(self, **fields):
        return {
            "repo": REPO,
            "branch": "main",
            "commit": object_id(f"after {self.commit}"),
            "committed_at": "2024-01-01T00:00:00Z",
            "base": self.commit,
            "relation": "ahead",
            "files": {path: object_id(text) for path, text in self.texts.items()},
            "sketches": {object_id(text): sketch(text.encode()) for text in self.texts.values() if text},
        } | fields

    def sync(self, write=None, move=None, delete=()):
        self.texts |= {new: self.texts.pop(old) for old, new in (move or {}).items()} | (write or {})
        self.texts = {path: text for path, text in self.texts.items() if path not in delete}
        answer = self.person.ok("POST", "sync", self.listing(renames=move or {}))
        self.commit = answer["commit"]
        return answer
