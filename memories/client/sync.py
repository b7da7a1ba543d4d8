"""Tell Teamlore which files the main branch has, so that it can warn of outdated memories."""

from __future__ import annotations

import argparse
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from . import identity, importing, mainline, names
from .branches import Branches
from .checkout import Checkout
from .errors import Conflict, Failure
from .git import Git, without_credentials
from .notes import bundles, history
from .notes.files import is_commit
from .server import Server
from .sketch import LARGEST_FILE, sketch

ATTEMPTS = 3
ANCESTORS_SENT = 1_000
MOST_SKETCHED_AHEAD = 10_000
WARNINGS = {"path_moved": "moved", "path_deleted": "deleted", "path_changed": "rewritten"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", help="the checkout's folder (default: the current folder)"
    )
    parser.add_argument(
        "--repo", default="", help="the repository, as owner/name (default: taken from the git remote origin)"
    )
    parser.add_argument("--branch", default="", help="the main branch's name (default: taken from git or CI)")
    parser.add_argument(
        "--notes", action="store_true", help="also import the main branch's agent instructions and docs"
    )
    parser.add_argument(
        "--history", action="store_true", help="also import commits whose messages explain something"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="sync even if the server has a later commit or another main branch",
    )


def run(options: argparse.Namespace) -> dict[str, Any]:
    server, git = Server.configured(), Git(options.folder)
    address = without_credentials(options.repo) or git.address
    if not address:
        raise Failure(
            "This checkout has no remote called origin. Name its repository with --repo owner/name."
        )
    if not options.repo:
        server.checkout = {**identity.describe(Checkout(git.folder)), "insist": options.force}
    answer = _sync_with_retries(server, git, address, options)
    # An older commit's notes would undo what a newer one's have changed.
    if (options.notes or options.history) and not answer["ignored"]:
        tip, bundle = answer["commit"], bundles.Bundle("History", address)
        if options.notes:
            bundle = bundles.of_commit(server, git, tip, address)
        if options.history or history.imported_before(server, address):
            history.add(bundle, server, git, tip)
        answer["notes"] = job = importing.send(server, bundle)
        # Nobody waits for a sync, and previews that pile up would stop its key's other imports.
        if job and job["state"] == "preview":
            importing.act(server, job["id"], "discard")
            bundle.files = {path: data for path, data in bundle.files.items() if not is_commit(path)}
            answer["notes"] = importing.send(server, bundle)
            answer["notices"].append(
                "New commits were left out, since what a key writes to this domain needs approval."
            )
    return answer


def exit_code(answer: dict[str, Any]) -> int:
    return int(bool(answer.get("notes")) and importing.has_faults(answer["notes"]))


def describe(answer: dict[str, Any]) -> str:
    if answer["ignored"]:
        return "\n".join(
            [f"Nothing was changed for {answer['repo']}. {answer['ignored']}", *answer["notices"]]
        )
    counts = ", ".join(f"{answer['warnings'][reason]:,} {word}" for reason, word in WARNINGS.items())
    lines = [
        f"Synced {answer['repo']} at {answer['branch']} {answer['commit'][:7]}.",
        f"Files: {answer['files']:,}. Memories that name a file: {answer['anchored']:,}.",
        f"Open warnings about paths: {counts if any(map(answer['warnings'].get, WARNINGS)) else 'none'}.",
    ]
    if gone := answer["warnings"].get("name_gone"):
        lines.append(f"Open warnings about names that are gone: {gone:,}.")
    if answer["indexing"]:
        lines.append(f"Memories still being checked: {answer['indexing']:,}.")
    notes = [importing.report(answer["notes"])] if answer.get("notes") else []
    return "\n".join([*lines, *answer["notices"], *notes])


def _sync_with_retries(server: Server, git: Git, address: str, options: argparse.Namespace) -> dict[str, Any]:
    for _ in range(ATTEMPTS - 1):
        with suppress(Conflict):
            return _sync(server, git, address, options)
    return _sync(server, git, address, options)


def _sync(server: Server, git: Git, address: str, options: argparse.Namespace) -> dict[str, Any]:
    known = server.get("sync", repo=address)
    if "listed_commit" not in known:
        raise Failure(f"{server.url} answers, but not as Teamlore does. Check LORE_URL.")
    main = mainline.find(git, recorded=known["branch"], chosen=options.branch)
    if not main.commit and options.branch:
        raise Failure(f"This checkout has no branch {main.branch}. Fetch it, or check its name.")
    if not main.commit:
        ignored = f"Only {main.branch} is synced, and this clone does not have it."
        on_record = {name: known[name] for name in ("repo", "branch", "commit")}
        return {**on_record, "ignored": ignored, "notices": []}
    listing = {
        **_contents(git, main.commit, known),
        "repo": address,
        "branch": main.branch,
        "replaces_branch": main.replaces_branch or options.force,
        "base": known["commit"],
        "relation": "tip" if options.force else _relation(git, main, known["commit"]),
    }
    answer = server.post_packed("sync", listing)
    # A commit that a force push dropped is ahead too, so the server takes it back only on the remote's word.
    if answer["ignored"] and listing["relation"] == "ahead" and _remote_tip(git, main) == main.commit:
        answer = server.post_packed("sync", {**listing, "relation": "tip"})
    if answer["ignored"]:
        answer["notices"].append(
            "Fetch and sync again, or add --force if this is how the main branch stands."
        )
        return answer
    if mainline.has_unpushed(git, main):
        answer["notices"].append(f"Commits on {main.branch} that are not pushed yet were left out.")
    return _look(server, git, main, listing, answer)


def _look(
    server: Server, git: Git, main: mainline.Mainline, listing: dict[str, Any], answer: dict[str, Any]
) -> dict[str, Any]:
    """Answers what the server asks about the code and the branches, once it has read the memories anew."""
    asked, files = server.get("sync/questions", repo=listing["repo"]), listing["files"]
    if asked["names"] and not names.is_readable(git, main.commit):
        answer["notices"].append(
            "Names were not checked, since this checkout is a partial clone, and lacks most files' contents."
        )
        asked["names"] = []
    if not (asked["names"] or asked["branches"]):
        return answer
    found = names.check(git, main.commit, files, asked["names"], listing["renames_since"])
    branches = Branches(git, main.branch, main.commit, files).check(asked["branches"])
    answers = {"repo": listing["repo"], "commit": main.commit, "names": found, "branches": branches}
    return {**server.post_packed("sync/questions", answers), "notices": answer["notices"]}


def _relation(git: Git, main: mainline.Mainline, synced: str) -> str:
    if not synced or git.is_ancestor(synced, main.commit):
        return "ahead"
    # From here a force push and a stale clone look alike. The remote can tell them apart.
    tip = _remote_tip(git, main)
    if tip == main.commit:
        return "tip"
    return "behind" if tip == synced or git.is_ancestor(main.commit, synced) else "unknown"


def _remote_tip(git: Git, main: mainline.Mainline) -> str | None:
    return (git.tips_at_remote(main.branch) or {}).get(main.branch)


def _contents(git: Git, commit: str, known: dict[str, Any]) -> dict[str, Any]:
    files = git.files(commit)
    base = git.commit(known["listed_commit"]) or git.commit(known["commit"])
    seconds = int(git.run("rev-list", "--timestamp", "--max-count=1", commit).split()[0])
    renames = mainline.renames(git, base, commit, files) if base else None
    named = [(renames or {}).get(path, path) for path in known["paths"]]
    return {
        "commit": commit,
        "committed_at": datetime.fromtimestamp(seconds, timezone.utc).isoformat(),
        "ancestors": git.run("rev-list", f"--max-count={ANCESTORS_SENT}", commit).split()[1:],
        "files": files,
        "renames": renames,
        "renames_since": base,
        "sketches": _sketches(
            git, files, {**known, "paths": named}, has_history=bool(base) or not known["commit"]
        ),
    }


def _sketches(git: Git, files: dict[str, str], known: dict[str, Any], *, has_history: bool) -> dict[str, str]:
    blobs = {files[path] for path in known["paths"] if path in files}.union(known["blobs"])
    # A shallow clone cannot look back later, and without history only sketches can recognise a rename.
    if (git.is_shallow or not has_history) and len(files) <= MOST_SKETCHED_AHEAD and not git.is_partial:
        blobs.update(files.values())
    sketches = {blob: sketch(content) for blob, content in git.contents(blobs, LARGEST_FILE)}
    return {blob: made for blob, made in sketches.items() if made}
