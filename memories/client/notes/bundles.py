"""Notes packed for the server, which does the reading."""

from __future__ import annotations

import hashlib
import io
import json
import posixpath
import sys
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ..errors import Failure
from ..git import SUBMODULE, Git
from ..server import Server
from . import docs, files, moves
from .files import IMPORT_MEGABYTES, MOST_FILES

LARGEST = IMPORT_MEGABYTES * 2**20
TOO_LARGE = f"It is over the limit of {IMPORT_MEGABYTES} MB for an import."
SYMBOLIC_LINK = "120000"


@dataclass
class Bundle:
    name: str
    repo: str
    # Stands for a folder on this machine, without naming it.
    folder: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    tracked: set[str] = field(default_factory=set)
    gone: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    # The day on which each file was last changed.
    dates: dict[str, str] = field(default_factory=dict)
    # Only for this machine's report, since nobody chose to send their names.
    left_out: list[str] = field(default_factory=list)
    # How many commits explain something, sent now or before. None if the history was not read.
    commits: int | None = None
    # Those whose new files are to come with a sync. The top stands for the engineering docs.
    folders: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.files or self.unread or self.gone)

    def take(self, paths: list[str], read: Callable[[str], bytes | None]) -> None:
        size = sum(map(len, self.files.values()))
        for path, data in files.with_imports(paths, read):
            size += 0 if path in self.files else len(data)
            self.files[path] = data
            if size > LARGEST or len(self.files) > MOST_FILES:
                limits = f"{IMPORT_MEGABYTES} MB or {MOST_FILES:,} files"
                raise Failure(f"The files are over the limit of {limits} for an import. Send them in parts.")

    def packed(self) -> bytes:
        tracked = sorted(self.tracked & set(self.files))
        manifest = {"folder": self.folder, "tracked": tracked, "gone": self.gone, "unread": self.unread}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            more = {"moved": self.moved, "dates": self.dates, "folders": self.folders}
            archive.writestr(files.MANIFEST, json.dumps(manifest | more))
            for path, data in self.files.items():
                archive.writestr(path.encode(errors="replace").decode(), data)
        return buffer.getvalue()


def of_input(repo: str) -> Bundle:
    """Named by its text, so that one piped file is never taken for another's new version."""
    data = sys.stdin.buffer.read(LARGEST + 1)
    bundle, name = Bundle("Standard input", repo), f"input-{hashlib.sha256(data).hexdigest()[:8]}"
    bundle.take([name], {name: data}.get)
    return bundle


def of_commit(server: Server, git: Git, commit: str, repo: str) -> Bundle:
    """As the commit has them, whatever is checked out."""
    blobs, links, everything = {}, {}, set()
    for path, mode, blob in git.tree(commit):
        everything.add(path)
        if mode == SYMBOLIC_LINK:
            links[path] = blob
        elif mode != SUBMODULE:
            blobs[path] = blob
    earlier, folders = imported_before(server, repo=repo, checkout="true")
    bundle = Bundle(f"Notes at {commit[:7]}", repo)
    leads_to = dict(git.contents(set(links.values()), LARGEST))
    targets = {path: _target(path, leads_to.get(blob, b"")) for path, blob in links.items()}
    # As where .claude/rules leads to a folder that other tools share.
    targets |= files.behind_links(targets, blobs)
    missing = {path: made for path, made in earlier.items() if path not in everything and path not in targets}

    def content(path: str) -> bytes | None:
        blob = blobs.get(targets.get(path, path))
        return dict(git.contents([blob], LARGEST)).get(blob) if blob else None

    bundle.moved, parts = moves.find(missing, set(blobs) - set(earlier), content, git, commit)
    chosen = {*files.choose([*blobs, *targets], is_project=True), *earlier, *bundle.moved.values(), *parts}
    chosen.update(docs.remembered(folders, blobs, content))
    # As where CLAUDE.md has become a link to AGENTS.md.
    aliases = {path for path, target in targets.items() if target in chosen and target in blobs}
    bundle.gone = [path for path in earlier if path in missing or path in aliases]

    def read(path: str) -> bytes | None:
        target = targets.get(path, path)
        if path in aliases or (path not in everything and path not in targets):
            return None
        if path in targets and not (target in blobs and files.may_be_linked(target)):
            return None
        if (data := content(path)) is None:
            bundle.unread[path] = "This checkout does not have its contents, or it is too large."
        return data

    bundle.take(sorted(chosen), read)
    bundle.tracked = set(bundle.files)
    bundle.dates = last_changed(git, commit, bundle.files)
    dealt_with = {*bundle.files, *bundle.unread, *(targets.get(path, "") for path in bundle.files)}
    followed = {link for link in links if any(path.startswith(f"{link}/") for path in targets)}
    bundle.left_out = files.left_out(everything, {*dealt_with, *followed, *aliases})
    return bundle


def last_changed(git: Git, commit: str, paths: Iterable[str]) -> dict[str, str]:
    """Of those that the history tells. A shallow clone's oldest commit seems to change every file."""
    wanted = {path for path in paths if path.isprintable()}
    if not wanted:
        return {}
    given = "".join(f"{line}\n" for line in [commit, "--", *(f":(literal){path}" for path in wanted)])
    dates: dict[str, str] = {}
    with suppress(Failure):
        is_shallow = git.is_shallow
        options = ["--no-show-signature", "--no-renames", "--name-only", "-z", "--format=%x01%as %p"]
        for entry in git.run("log", "--stdin", *options, given=given).split("\x01")[1:]:
            heading, _, changed = entry.partition("\0")
            day, _, parents = heading.partition(" ")
            if parents or not is_shallow:
                dates = dict.fromkeys(wanted.intersection(changed.strip("\n").split("\0")), day) | dates
    return dates


def imported_before(server: Server, **query: str) -> tuple[dict[str, str], list[str]]:
    """From each file's path to its sketch, if it has one; and the folders that were imported whole."""
    answer = server.get("imports/sources", **query)
    return {path: answer.get("sketches", {}).get(path, "") for path in answer["paths"]}, answer.get(
        "folders", []
    )


def _target(link: str, target: bytes) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target.decode(errors="replace")))
