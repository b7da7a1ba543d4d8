"""Finds the notes in files and folders. It leaves a given folder only to follow an imported file."""

from __future__ import annotations

import hashlib
import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from .. import identity
from ..checkout import Checkout
from ..errors import Failure
from ..git import Git
from ..server import Server
from ..sketch import LARGEST_FILE
from . import docs, files, moves
from .bundles import LARGEST, TOO_LARGE, Bundle, imported_before, last_changed

LEADS_OUT = "It is a link out of the folder, and is not followed."


def of_paths(
    server: Server, paths: list[Path], repo: str, *, with_docs: bool = True
) -> Iterator[tuple[Bundle, Git | None]]:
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
        server.checkout = identity.describe(Checkout(root)) if git and not repo else {}
        _Finder(bundle, root, git, with_docs).find(server, given)
        yield bundle, git


class _Finder:
    def __init__(self, bundle: Bundle, root: Path, git: Git | None, with_docs: bool) -> None:
        self.bundle, self.root, self.git, self.with_docs = bundle, root, git, with_docs
        # With a letter before each, which is S for a file that a sparse checkout leaves out.
        listed = git.run("ls-files", "-z", "-t").split("\0")[:-1] if git else []
        bundle.tracked = {line[2:] for line in listed}
        self.sparse = {line[2:] for line in listed if line[0] == "S"}
        # Links to files that are read under their own names.
        self.aliases: set[str] = set()
        # Files that are read under a link's name.
        self.linked: set[str] = set()
        self.remembered: list[str] = []

    def find(self, server: Server, given: list[Path]) -> None:
        in_git = json.dumps(bool(self.git))
        earlier, self.remembered = imported_before(
            server, repo=self.bundle.repo, folder=self.bundle.folder, checkout=in_git
        )
        names = {path: self._name(path) for path in given}
        inside = {path: self._files_in(path) if path.is_dir() else [names[path]] for path in given}
        offered = {name for some in inside.values() for name in some}
        folders = tuple(_prefix(names[path]) for path in given if path.is_dir())
        followed = self._follow_moves(earlier, offered, folders)
        for path in given:
            chosen = self._in_folder(path, inside[path], earlier) if path.is_dir() else inside[path]
            self.bundle.take(chosen, partial(self._read, given=path, chosen=set(chosen)))
        rest = sorted(followed - set(self.bundle.files))
        self.bundle.take(rest, partial(self._read, given=self.root, chosen=set(rest)))
        self.bundle.gone += [
            path for path in earlier if path in self.aliases and path not in self.bundle.files
        ]
        self.bundle.dates = self._dates()
        dealt_with = {*self.bundle.files, *self.bundle.unread, *self.aliases, *self.linked, *self.bundle.gone}
        self.bundle.left_out = files.left_out(offered - self.sparse, {*dealt_with, *self.bundle.moved})

    def _dates(self) -> dict[str, str]:
        """A clone gives every file the day on which it was made, so for those in git the history counts."""
        committed = self.bundle.tracked & set(self.bundle.files)
        dates = last_changed(self.git, "HEAD", committed) if self.git else {}
        for path in set(self.bundle.files) - committed:
            with suppress(OSError, ValueError, OverflowError):
                dates[path] = time.strftime("%Y-%m-%d", time.localtime((self.root / path).stat().st_mtime))
        return dates

    def _follow_moves(self, earlier: dict[str, str], offered: set[str], folders: tuple[str, ...]) -> set[str]:
        """Into what was given, or out of it to elsewhere in the checkout. Returns the new files."""
        missing = {
            path: made
            for path, made in earlier.items()
            if path not in self.sparse and _is_missing(self.root / path)
        }
        if not missing:
            return set()
        listed = {*offered, *(self._listing(self.root) if self.git else [])}
        others = {path for path in listed - set(earlier) if _is_plain_file(self.root / path)}
        commit = self.git.commit("HEAD") if self.git else ""
        moved, parts = moves.find(missing, others, self._peek, self.git, commit)
        self.bundle.moved = {
            old: new for old, new in moved.items() if new in offered or old.startswith(folders)
        }
        split_off = (new for new, old in parts.items() if old.startswith(folders))
        return {*self.bundle.moved.values(), *split_off}

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _peek(self, path: str) -> bytes | None:
        with suppress(OSError), (self.root / path).open("rb") as file:
            return file.read(LARGEST_FILE)
        return None

    def _files_in(self, folder: Path) -> list[str]:
        start = _prefix(self._name(folder))
        inside = [path for path in self._listing(folder) if path.startswith(start)]
        # As where .claude/rules leads to a folder that other tools share.
        targets = {}
        for path in inside:
            if (self.root / path).is_symlink() and (self.root / path).is_dir():
                real = Path(os.path.realpath(self.root / path))
                if real.is_relative_to(folder):
                    targets[path] = self._name(real)
                elif files.format_of(f"{path}/0.md") or not self.git:
                    self.bundle.unread[path] = LEADS_OUT
        behind = files.behind_links(targets, inside)
        self.linked.update(targets, behind.values())
        self.bundle.tracked |= {alias for alias, path in behind.items() if path in self.bundle.tracked}
        return [*inside, *behind]

    def _in_folder(self, folder: Path, inside: list[str], earlier: dict[str, str]) -> list[str]:
        start = _prefix(self._name(folder))
        known = files.choose(inside, is_project=True)
        is_project = files.is_project([path[len(start) :] for path in inside])
        if not (is_project or (self.git and (known or folder == self.root))):
            known = files.choose(inside, is_project=False)
            self.bundle.folders += [self._name(folder)] * bool(self.git)
        elif self.git:
            # Only what the team has committed: an untracked page may be anyone's private draft.
            tracked = [
                path
                for path in self.bundle.tracked
                if not docs.MARKDOWN.search(path) or _is_plain_file(self.root / path)
            ]
            others = [name for name in self.remembered if name != files.TOP] + [files.TOP] * self.with_docs
            known += [path for path in docs.remembered(others, tracked, self._peek) if path.startswith(start)]
            self.bundle.folders += [files.TOP] * (self.with_docs and folder == self.root)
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
            folders[:] = [name for name in folders if name not in files.OTHERS_FOLDERS]
            links = [name for name in folders if Path(parent, name).is_symlink()]
            found += [self._name(Path(parent, name)) for name in names + links]
        return found

    def _note_unlisted(self, error: OSError) -> None:
        path = self._name(Path(error.filename))
        self.bundle.unread[path] = f"The folder cannot be listed: {error.strerror}."

    def _read(self, path: str, given: Path, chosen: set[str]) -> bytes | None:
        file = self.root / path
        try:
            real = Path(os.path.realpath(file))
            if file != given and not real.is_relative_to(_folder_of(given)):
                if path in chosen:
                    self.bundle.unread[path] = LEADS_OUT
                return None
            if real != file and file != given:
                is_notes = files.may_be_linked(real.name)
                # As where CLAUDE.md links to AGENTS.md.
                if self._name(real) in chosen:
                    self.aliases.add(path)
                if path in self.aliases or not is_notes:
                    return None
                self.linked.add(self._name(real))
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


def _is_plain_file(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and not path.is_symlink()
    return False


def _prefix(folder: str) -> str:
    return "" if folder == "." else f"{folder}/"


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
