"""Tells the server which checkout a call comes from, so that it knows the repository under any name."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import home
from .checkout import Checkout
from .errors import Failure
from .repos import ID_LENGTH, plain_name

# All of it must fit into one header.
COMMITS_SENT = 250
MOST_SENT = 5
# Seconds for each question to git. A history that takes longer to read is read by the next `lore` command.
HOOK_PATIENCE = 0.4


def describe(checkout: Checkout, patience: float | None = None) -> dict[str, Any]:
    """Its remotes' addresses, its first commits, and its main branch's latest."""
    from .git import Git

    known = _recall(checkout)
    try:
        git = Git(str(checkout.root), patience)
        addresses = list(dict.fromkeys(filter(None, git.own_remotes.values())))[:MOST_SENT]
        tip = git.main_tip(git.remote) or git.main_tip() or git.commit("HEAD")
    except Failure:
        return recalled(checkout)
    commits = git.ask("rev-list", f"--max-count={COMMITS_SENT}", tip).split() if tip else []
    # Finding the first commit reads the whole history, so it is kept while that history goes on.
    earlier = known.get("tip")
    if known.get("roots") and earlier and (earlier == tip or git.is_ancestor(earlier, tip)):
        roots, begun_at = known["roots"], known.get("begun_at")
    else:
        roots, begun_at = ([], None) if git.is_shallow or not tip else git.beginning(tip)
    facts = {
        "addresses": addresses,
        "roots": [one[:ID_LENGTH] for one in roots[:MOST_SENT]],
        "begun_at": begun_at,
    }
    if (kept := {**facts, "tip": tip, "remotes": checkout.remotes}) != known:
        with suppress(Failure):
            home.save(_file(checkout), kept)
    return {**facts, "commits": [commit[:ID_LENGTH] for commit in commits]}


def recalled(checkout: Checkout) -> dict[str, Any]:
    """Without starting git, for the events within a run."""
    known = _recall(checkout)
    if known.get("remotes") == checkout.remotes:
        return {name: known.get(name) for name in ("addresses", "roots", "begun_at")}
    return {"addresses": [checkout.address] if checkout.address else []}


def is_among(known: dict[str, Any], facts: dict[str, Any]) -> bool:
    """Compared on this machine, so that nothing is sent about a repository that the workspace lacks."""
    names = {plain_name(one) for one in [*known["repositories"], *known.get("other_names", [])]}
    has_root = not set(known.get("roots", [])).isdisjoint(facts.get("roots", []))
    return has_root or not names.isdisjoint(map(plain_name, facts["addresses"]))


def _file(checkout: Checkout) -> Path:
    name = hashlib.sha256(json.dumps(str(checkout.root)).encode()).hexdigest()[:16]
    return home.folder() / "checkouts" / f"{name}.json"


def _recall(checkout: Checkout) -> dict[str, Any]:
    with suppress(Failure):
        return home.load(_file(checkout))
    return {}
