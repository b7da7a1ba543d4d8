"""Where a folder stands in git, read from `.git` itself: a hook has no time to start git."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .repos import plain_name, repo_address, repo_name

COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
REMOTE = re.compile(r'^\s*\[remote\s+"([^"\n]+)"\](.*?)(?=^\s*\[|\Z)', re.M | re.S | re.I)
REMOTE_URL = re.compile(r'^\s*url\s*=\s*"?([^"\n;#]+)', re.M | re.I)
BRANCHES = "ref: refs/heads/"


class Checkout:
    """Outside git, `root` is the folder itself and nothing else is known."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.folder = Path(folder).resolve()
        tops = (one for one in (self.folder, *self.folder.parents) if os.path.lexists(one / ".git"))
        self.root = next(tops, self.folder)
        # In a worktree or a submodule `.git` is a file, and worktrees share all but HEAD.
        link = read_text(self.root / ".git").partition("gitdir:")[2].strip()
        self._own = self.root / (link or ".git")
        self._shared = self._own / read_text(self._own / "commondir").strip()

    @property
    def git_folder(self) -> Path:
        """The one that its worktrees share."""
        return Path(os.path.realpath(self._shared))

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
        branch, commit = self._ask_git() if (self._shared / "reftable").is_dir() else self._head()
        found = {"repo": self.repo, "branch": branch, "commit": commit if COMMIT.fullmatch(commit) else ""}
        return {name: value for name, value in found.items() if value}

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

    def _head(self) -> tuple[str, str]:
        head = read_text(self._own / "HEAD").strip()
        if not head.startswith(BRANCHES):
            return "", head
        branch = head[len(BRANCHES) :]
        if loose := read_text(self._shared / "refs/heads" / branch).strip():
            return branch, loose
        before, found, _ = read_text(self._shared / "packed-refs").partition(f" refs/heads/{branch}\n")
        return branch, before.rpartition("\n")[2] if found else ""

    def _ask_git(self) -> tuple[str, str]:
        """The reftable format is binary, and rare enough to be left to git."""
        from .git import Git

        git = Git(str(self.root))
        return git.ask("symbolic-ref", "--short", "HEAD"), git.commit("HEAD")


def read_text(file: Path) -> str:
    """Nothing for what cannot be read, or is a device that would never end."""
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
    except (OSError, ValueError):
        return ""
