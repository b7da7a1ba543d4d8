"""JSON and files for hooks, which run at each of an agent's steps.

Importing `json`, `re`, `pathlib`, `typing` or `hashlib` each takes half to all of the time that Python takes
to start. So the modules that a hook needs within a run import none of them until there is no other way.
"""

from __future__ import annotations

import _json
import os
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BRANCHES = "ref: refs/heads/"
OUTBOX = "outbox"


class _Decoding:
    """The settings of `json.JSONDecoder`, for the scanner that it would make."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def as_object(body: bytes | str) -> dict[str, Any]:
    """Empty for anything but a JSON object."""
    try:
        text = (body if isinstance(body, str) else body.decode()).lstrip("\ufeff").strip()
        found, end = _json.make_scanner(_Decoding)(text, 0)  # type: ignore[arg-type]
    # The last is how some versions report bad JSON while `json` is not imported.
    except (ValueError, RecursionError, StopIteration, SystemError):
        return {}
    return found if isinstance(found, dict) and end == len(text) else {}


def as_json(value: Any) -> str:
    """Compact, in ASCII, and with sorted keys."""
    encode = _json.make_encoder(None, str, _json.encode_basestring_ascii, None, ":", ",", True, False, True)
    return "".join(encode(value, 0))


def checksum(*values: Any) -> str:
    """Tells a few things apart. It hides nothing and proves nothing."""
    written = as_json(values).encode()
    return f"{zlib.crc32(written):08x}{zlib.crc32(written[::-1]):08x}"


def read_text(file: str | os.PathLike[str]) -> str:
    """Nothing for what cannot be read, or is a device that would never end."""
    try:
        if not os.path.isfile(file):
            return ""
        with open(file, encoding="utf-8", errors="replace") as opened:
            return opened.read().removeprefix("\ufeff")
    except (OSError, ValueError):
        return ""


def changed_at(file: str) -> float:
    """Zero if there is no such file."""
    try:
        return os.stat(file).st_mtime
    except (OSError, ValueError):
        return 0


def settings_folder() -> str:
    """Where programs keep a person's settings on this platform."""
    if sys.platform == "win32":
        return os.environ.get("APPDATA") or os.path.expanduser("~/AppData/Roaming")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    chosen = os.environ.get("XDG_CONFIG_HOME", "")
    return chosen if os.path.isabs(chosen) else os.path.expanduser("~/.config")


def is_outbox_empty() -> bool:
    try:
        return not os.listdir(os.path.join(settings_folder(), "lore", OUTBOX))
    except OSError:
        return True


class Cached:
    """A file in which one hook leaves something for the next. Losing it costs time and nothing else."""

    def __init__(self, *key: Any) -> None:
        self.folder = os.path.join(settings_folder(), "lore", "hooks")
        self.file = os.path.join(self.folder, checksum(*key))

    def read(self) -> str:
        return read_text(self.file)

    def write(self, text: str, *, append: bool = False) -> None:
        """A reader that meets half of it takes it for missing."""
        flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC)
        try:
            for folder in (os.path.dirname(self.folder), self.folder):
                os.makedirs(folder, 0o700, exist_ok=True)
            with open(os.open(self.file, flags, 0o600), "wb") as opened:
                opened.write(text.encode())
        except OSError:
            pass

    def remove(self) -> None:
        try:  # noqa: SIM105
            os.unlink(self.file)
        except OSError:
            pass


class Lock:
    """Waits until no other hook holds the file. Where there can be no lock, as on Windows, all go ahead."""

    def __init__(self, cached: Cached) -> None:
        self.cached, self.descriptor = cached, -1

    def __enter__(self) -> None:
        self.cached.write("", append=True)
        try:
            import fcntl

            self.descriptor = os.open(self.cached.file, os.O_WRONLY)
            fcntl.flock(self.descriptor, fcntl.LOCK_EX)
        except (ImportError, OSError):
            pass

    def __exit__(self, *_: object) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)


def top_of(folder: str) -> str:
    """The root of the checkout that holds a resolved folder, or nothing."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    return folder


def position(root: str, own: str, shared: str) -> dict[str, str]:
    """Those of branch and commit that are known, from a worktree's own git folder and the shared one."""
    if os.path.isdir(os.path.join(shared, "reftable")):
        # That format is binary, and rare enough to be left to git.
        from .git import Git

        git = Git(root)
        branch, commit = git.ask("symbolic-ref", "--short", "HEAD"), git.commit("HEAD")
    else:
        branch, commit = _head(own, shared)
    is_commit = len(commit) in (40, 64) and not commit.strip("0123456789abcdef")
    return {name: value for name, value in (("branch", branch), ("commit", commit * is_commit)) if value}


def _head(own: str, shared: str) -> tuple[str, str]:
    head = read_text(os.path.join(own, "HEAD")).strip()
    if not head.startswith(BRANCHES):
        return "", head
    branch = head[len(BRANCHES) :]
    if loose := read_text(os.path.join(shared, "refs/heads", branch)).strip():
        return branch, loose
    before, found, _ = read_text(os.path.join(shared, "packed-refs")).partition(f" refs/heads/{branch}\n")
    return branch, before.rpartition("\n")[2] if found else ""
