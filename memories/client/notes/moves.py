"""Where imported files have gone: by git's history where there is one, and else by what they hold."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .. import mainline
from ..git import Git
from ..sketch import sketch
from . import files

# The share of their lines that two files have in common, when one is the other moved and edited.
ALIKE = 0.5
ALIKE_UNDER_ONE_NAME = 0.25
# Fewer lines in common may be fences and rules.
LEAST_SHARED = 4
MOST_PAIRS = 500_000
PATHS_AT_ONCE = 100


class Overlap(NamedTuple):
    # The share of their lines that the two have in common.
    share: float
    old: str
    path: str
    is_part: bool


def find(
    missing: dict[str, str],
    others: Iterable[str],
    read: Callable[[str], bytes | None],
    git: Git | None,
    commit: str,
) -> tuple[dict[str, str], dict[str, str]]:
    """`missing` has each lost file's sketch, and `others` are the files that are not imported.

    Returns the new path of each old one, and for each new file the lost one that it was split off.
    """
    if not missing:
        return {}, {}
    suffixes = {posixpath.splitext(path)[1] for path in missing}
    new = {path for path in files.own(others) if _may_hold_notes(path, suffixes)}
    moved: dict[str, str] = {}
    if git and commit and not git.is_shallow:
        base = _last_with_all(git, commit, sorted(missing))
        # A file that stood beside the lost one is not what that became.
        new -= set(git.files(base))
        found = mainline.renames(git, base, commit, dict.fromkeys(new, "")) if base != commit else {}
        moved = {old: path for old, path in found.items() if old in missing}
    overlaps = list(_overlaps(missing, new - set(moved.values()), read))
    _pair(moved, _most_alike(overlaps))
    _pair(moved, _with_their_folders(missing, new, dict(moved)))
    # One that has most of a file which went elsewhere is a copy, and no part.
    taken = {*moved.values(), *(one.path for one in overlaps if one.share > ALIKE)}
    parts = {one.path: one.old for one in overlaps if one.is_part and one.path not in taken}
    return moved, parts


def _may_hold_notes(path: str, suffixes: set[str]) -> bool:
    suffix = posixpath.splitext(path)[1]
    return bool((suffix and suffix in suffixes) or files.may_be_linked(path))


def _last_with_all(git: Git, commit: str, paths: list[str]) -> str:
    """The commit before the first of them went, or `commit` itself if none has gone in a commit."""
    parents = set()
    for start in range(0, len(paths), PATHS_AT_ONCE):
        wanted = set(paths[start : start + PATHS_AT_ONCE])
        options = ("--first-parent", "-m", "--no-renames", "--diff-filter=D", "--name-only", "-z")
        log = git.run("--literal-pathspecs", "log", *options, "--format=%x01%P", commit, "--", *wanted)
        for entry in log.split("\x01")[1:]:
            head, *deleted = (word.strip("\n") for word in entry.split("\0"))
            if wanted.intersection(deleted):
                parents.add(head.split()[0])
                wanted.difference_update(deleted)
    line = git.run("rev-list", "--first-parent", commit).split() if parents else []
    return next((one for one in reversed(line) if one in parents), commit)


def _overlaps(
    missing: dict[str, str], new: set[str], read: Callable[[str], bytes | None]
) -> Iterator[Overlap]:
    before = {path: _slots(made) for path, made in missing.items() if made}
    if len(before) * len(new) > MOST_PAIRS:
        names = set(map(posixpath.basename, before))
        new = {path for path in new if posixpath.basename(path) in names}
    for path in sorted(new) if before else []:
        now = _slots(sketch(read(path) or b""))
        for old, slots in before.items():
            if shared := len(slots & now):
                # The sketch of a long file has only this share of its lines.
                sampled = len(slots) / int(missing[old].partition(":")[0])
                is_part = shared >= LEAST_SHARED and shared >= ALIKE * sampled * len(now)
                yield Overlap(shared / (len(slots) + len(now) - shared), old, path, is_part)


def _most_alike(overlaps: list[Overlap]) -> Iterator[tuple[str, str]]:
    """Among equals, those whose paths end alike come first."""

    def rank(one: Overlap) -> tuple[float, int]:
        return one.share, len(posixpath.commonprefix([one.old[::-1], one.path[::-1]]))

    for share, old, path, _ in sorted(overlaps, key=rank, reverse=True):
        if share >= (ALIKE_UNDER_ONE_NAME if posixpath.basename(old) == posixpath.basename(path) else ALIKE):
            yield old, path


def _slots(made: str) -> set[tuple[int, int]]:
    return {(slot, value) for slot, value in enumerate(bytes.fromhex(made.partition(":")[2])) if value}


def _with_their_folders(
    missing: Iterable[str], new: set[str], moved: dict[str, str]
) -> Iterator[tuple[str, str]]:
    """A file that was rewritten on the way has gone where its neighbours went."""
    folders = set()
    for old, path in moved.items():
        while old and path and posixpath.basename(old) == posixpath.basename(path):
            old, path = posixpath.dirname(old), posixpath.dirname(path)
            folders.add((posixpath.join(old, ""), posixpath.join(path, "")))
    for old in missing:
        for before, after in sorted(folders, reverse=True):
            if old.startswith(before) and (path := after + old[len(before) :]) in new:
                yield old, path


def _pair(moved: dict[str, str], pairs: Iterable[tuple[str, str]]) -> None:
    taken = set(moved.values())
    for old, path in pairs:
        if old not in moved and path not in taken:
            moved[old] = path
            taken.add(path)
