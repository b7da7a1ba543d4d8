"""Notes packed for the server, which does the reading."""

from __future__ import annotations

import hashlib
import io
import json
import posixpath
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field

from . import note_files
from .errors import Failure
from .git import Git
from .note_files import IMPORT_MEGABYTES, MOST_FILES
from .server import Server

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

    def __bool__(self) -> bool:
        return bool(self.files or self.unread or self.gone)

    def take(self, paths: list[str], read: Callable[[str], bytes | None]) -> None:
        size = sum(map(len, self.files.values()))
        for path, data in note_files.with_imports(paths, read):
            size += 0 if path in self.files else len(data)
            self.files[path] = data
            if size > LARGEST or len(self.files) > MOST_FILES:
                limits = f"{IMPORT_MEGABYTES} MB or {MOST_FILES:,} files"
                raise Failure(f"The notes are over the limit of {limits} for an import. Send them in parts.")

    def packed(self) -> bytes:
        tracked = sorted(self.tracked & set(self.files))
        manifest = {"folder": self.folder, "tracked": tracked, "gone": self.gone, "unread": self.unread}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(note_files.MANIFEST, json.dumps(manifest))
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
    """As the commit has them, whatever is checked out. A symbolic link is no file of its own."""
    blobs, links, everything = {}, {}, set()
    for line in git.run("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")[:-1]:
        about, _, path = line.partition("\t")
        mode, kind, blob = about.split()
        everything.add(path)
        if mode == SYMBOLIC_LINK:
            links[path] = blob
        elif kind == "blob":
            blobs[path] = blob
    earlier = server.get("imports/sources", repo=repo, checkout="true")["paths"]
    bundle = Bundle(f"Notes at {commit[:7]}", repo, tracked=set(blobs))
    bundle.gone = [path for path in earlier if path not in everything]

    def read(path: str) -> bytes | None:
        if path not in blobs:
            return None
        data = dict(git.contents([blobs[path]], LARGEST)).get(blobs[path])
        if data is None:
            bundle.unread[path] = "This clone does not have its contents, or it is too large."
        return data

    bundle.take(sorted({*note_files.choose(blobs, is_project=True), *earlier}), read)
    # As where CLAUDE.md has become a link to AGENTS.md.
    bundle.gone += [
        path for path in earlier if path in links and _target(git, path, links[path]) in bundle.files
    ]
    return bundle


def _target(git: Git, link: str, blob: str) -> str:
    target = dict(git.contents([blob], LARGEST)).get(blob) or b""
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target.decode(errors="replace")))
