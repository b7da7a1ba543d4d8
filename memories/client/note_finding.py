"""Finds the notes in files and folders, and never leaves a folder that it was given."""

from __future__ import annotations

import hashlib
import json
import os
import socket
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import note_files
from .bundles import LARGEST, TOO_LARGE, Bundle
from .errors import Failure
from .git import Git
from .server import Server


def of_paths(server: Server, paths: list[Path], repo: str) -> Iterator[Bundle]:
    """One for each checkout, and one for all that is in none."""
    groups: dict[str, list[Path]] = {}
    checkouts: dict[str, Git] = {}
    for path in paths:
        git = _checkout_of(_folder_of(path))
        groups.setdefault(git.folder if git else "", []).append(path)
        if git:
            checkouts[git.folder] = git
    for top, given in groups.items():
        git = checkouts.get(top)
        root = Path(top).resolve() if git else _around(given)
        name = given[0].name + (f" and {len(given) - 1} more" if given[1:] else "")
        folder = hashlib.sha256(os.fsencode(f"{socket.gethostname()} {root}")).hexdigest()[:32]
        bundle = Bundle(name, repo or (git.address if git else ""), folder)
        _Finder(bundle, root, git).find(server, given)
        yield bundle


class _Finder:
    def __init__(self, bundle: Bundle, root: Path, git: Git | None) -> None:
        self.bundle, self.root, self.git = bundle, root, git
        # With a letter before each, which is S for a file that a sparse checkout leaves out.
        listed = git.run("ls-files", "-z", "-t").split("\0")[:-1] if git else []
        bundle.tracked = {line[2:] for line in listed}
        self.sparse = {line[2:] for line in listed if line[0] == "S"}
        # Links to files that are read under their own names.
        self.aliases: set[str] = set()

    def find(self, server: Server, given: list[Path]) -> None:
        query = {
            "repo": self.bundle.repo,
            "folder": self.bundle.folder,
            "checkout": json.dumps(bool(self.git)),
        }
        earlier = server.get("imports/sources", **query)["paths"]
        for path in given:
            name = path.relative_to(self.root).as_posix()
            chosen = self._in_folder(path, earlier) if path.is_dir() else [name]
            self.bundle.take(chosen, partial(self._read, given=path, chosen=set(chosen)))
        self.bundle.gone += [
            path for path in earlier if path in self.aliases and path not in self.bundle.files
        ]

    def _in_folder(self, folder: Path, earlier: list[str]) -> list[str]:
        start = "" if folder == self.root else f"{folder.relative_to(self.root).as_posix()}/"
        inside = [path for path in self._listing(folder) if path.startswith(start)]
        known = note_files.choose(inside, is_project=True)
        is_project = any((folder / sign).exists() for sign in note_files.PROJECT_SIGNS)
        if not (is_project or (self.git and known)):
            known = note_files.choose(inside, is_project=False)
        again = [path for path in earlier if path.startswith(start) and path not in self.sparse]
        self.bundle.gone += [path for path in again if _is_missing(self.root / path)]
        return sorted({*known, *again})

    def _listing(self, folder: Path) -> list[str]:
        if self.git:
            others = self.git.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
            # A folder that git ignores is meant all the same when it is named.
            if folder == self.root or not self.git.ask("check-ignore", str(folder)):
                return [*self.bundle.tracked, *others]
        found = []
        for parent, folders, names in os.walk(folder, onerror=self._note_unlisted):
            folders[:] = [name for name in folders if name not in note_files.OTHERS_FOLDERS]
            found += [Path(parent, name).relative_to(self.root).as_posix() for name in names]
        return found

    def _note_unlisted(self, error: OSError) -> None:
        path = Path(error.filename).relative_to(self.root).as_posix()
        self.bundle.unread[path] = f"The folder cannot be listed: {error.strerror}."

    def _read(self, path: str, given: Path, chosen: set[str]) -> bytes | None:
        file = self.root / path
        try:
            real = Path(os.path.realpath(file))
            if file != given and not real.is_relative_to(_folder_of(given)):
                if path in chosen:
                    self.bundle.unread[path] = "It is a link out of the folder, and is not followed."
                return None
            if real != file and file != given:
                is_notes = note_files.IMPORTABLE.search(real.name) or note_files.format_of(real.name)
                # As where CLAUDE.md links to AGENTS.md.
                if real.relative_to(self.root).as_posix() in chosen:
                    self.aliases.add(path)
                if path in self.aliases or not is_notes:
                    return None
            if _is_missing(real) or not real.is_file():
                return None
            if real.stat().st_size <= LARGEST:
                return real.read_bytes()
            self.bundle.unread[path] = TOO_LARGE
        except (OSError, ValueError) as error:
            self.bundle.unread[path] = f"It cannot be read: {getattr(error, 'strerror', error)}."
        return None


def _is_missing(path: Path) -> bool:
    """Only when the system says so. A file behind a closed folder may well be there."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, (FileNotFoundError, NotADirectoryError))
    return False


def _folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _around(paths: list[Path]) -> Path:
    try:
        return Path(os.path.commonpath([_folder_of(path) for path in paths]))
    except ValueError:
        raise Failure("Import from one drive at a time.") from None


def _checkout_of(folder: Path) -> Git | None:
    try:
        git = Git(str(folder))
    except Failure:
        return None
    return git if git.ask("rev-parse", "--is-inside-work-tree") == "true" else None
