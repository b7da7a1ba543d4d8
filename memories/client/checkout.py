"""Where a folder stands in git, read from `.git` itself: a hook has no time to start git."""

from __future__ import annotations

import os
import re
from pathlib import Path

from . import quick
from .quick import read_text as read_text
from .repos import plain_name, repo_address, repo_name

REMOTE = re.compile(r'^\s*\[remote\s+"([^"\n]+)"\](.*?)(?=^\s*\[|\Z)', re.M | re.S | re.I)
REMOTE_URL = re.compile(r'^\s*url\s*=\s*"?([^"\n;#]+)', re.M | re.I)


class Checkout:
    """Outside git, `root` is the folder itself and nothing else is known."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.folder = Path(folder).resolve()
        self.root = Path(quick.top_of(str(self.folder)) or self.folder)
        # In a worktree or a submodule `.git` is a file, and worktrees share all but HEAD.
        link = read_text(self.root / ".git").partition("gitdir:")[2].strip()
        self._own = self.root / (link or ".git")
        self._shared = self._own / read_text(self._own / "commondir").strip()

    @property
    def git_folder(self) -> Path:
        """The one that its worktrees share."""
        return Path(os.path.realpath(self._shared))

    @property
    def git_folders(self) -> tuple[str, str]:
        """Its own, and the shared one."""
        return str(self._own), str(self._shared)

    @property
    def remotes(self) -> dict[str, str]:
        """Their addresses by their names, without credentials."""
        sections = REMOTE.findall(read_text(self._shared / "config"))
        return {name: repo_address(url[1]) for name, lines in sections if (url := REMOTE_URL.search(lines))}

    @property
    def address(self) -> str:
        remotes = self.remotes
        return remotes.get("origin") or next(iter(remotes.values()), "")

    @property
    def repo(self) -> str:
        """The workspace may know it by another name; see `identity`."""
        return plain_name(self.address)

    def position(self) -> dict[str, str]:
        """Those of repo, branch and commit that are known."""
        found = quick.position(str(self.root), *self.git_folders)
        return {"repo": self.repo, **found} if self.repo else found

    def position_for(self, repo: str) -> dict[str, str]:
        """This branch and commit say nothing of another repository."""
        name = plain_name(repo_name(repo))
        is_here = any(f"/{plain_name(one)}".endswith(f"/{name}") for one in self.remotes.values() or [""])
        return self.position() if is_here else {}

    def relative(self, path: str | Path) -> str:
        """As the repository names it, or nothing for a file elsewhere."""
        try:
            return (self.folder / path).resolve().relative_to(self.root).as_posix()
        except (ValueError, OSError, RuntimeError):
            return ""

    def down_to_here(self) -> list[Path]:
        below = self.folder.relative_to(self.root).parts
        return [self.root.joinpath(*below[:depth]) for depth in range(len(below) + 1)]
