"""Follows renames commit by commit: a file renamed and then rewritten looks deleted from end to end."""

from __future__ import annotations

import re

from .git import SUBMODULE, Git

Pairs = list[tuple[str, str]]

# Git gives up looking for edited renames in a commit with more candidates than this.
DETECTION = ("-r", "-z", "--raw", "--no-abbrev", "-M", "-l5000", "--diff-filter=R")
RENAME = re.compile(r":\d+ (\d+) (\w+) \w+ R\d*\0([^\0]+)\0([^\0]+)\0")


def between(git: Git, base: str, commit: str, files: dict[str, str]) -> dict[str, str]:
    """From each path that is gone to the one in `files` that it has become."""
    commits = git.run("rev-list", "--reverse", "--topo-order", "--no-merges", commit, f"^{base}")
    return follow(_renames(git, "--stdin", given=commits), _renames(git, base, commit), files)


def follow(steps: Pairs, end_to_end: Pairs, files: dict[str, str]) -> dict[str, str]:
    """`end_to_end` adds what was renamed in a merge, or in commits that a force push dropped."""
    followed: dict[str, str] = {}
    for old, new in reversed(steps):
        followed[old] = followed.get(new, new)
    return {old: new for old, new in [*end_to_end, *followed.items()] if old not in files and new in files}


def _renames(git: Git, *arguments: str, given: str = "") -> Pairs:
    found = RENAME.findall(git.run("diff-tree", *DETECTION, *arguments, given=given))
    # Git pairs any empty file with any other.
    empty = git.run("hash-object", "--stdin").strip()
    return [
        (f"{old}/", f"{new}/") if mode == SUBMODULE else (old, new)
        for mode, blob, old, new in found
        if blob != empty or old.rpartition("/")[0] == new.rpartition("/")[0]
    ]
