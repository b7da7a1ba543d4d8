"""A settings file, with its encoding and its permissions."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import home
from ..errors import Failure
from .agents import NAME, Entry, Taken

EMPTY = re.compile(r"\s*(\{\s*\})?\s*")


class SettingsFile:
    """Changes stay in memory until `write`, so that one bad file leaves all of them untouched."""

    def __init__(self, path: Path, root: Path | None) -> None:
        self.path, self.root = path, root
        with self._reading():
            # People link their own settings to a folder of dotfiles. A checkout's link may be a trap.
            self._target = path.resolve()
            if root and root not in self._target.parents:
                raise ValueError("it is a link that leaves the checkout")
            self.existed = self._target.exists()
            content = self._as_read = self._content()
            # Windows PowerShell writes UTF-16.
            self._encoding = json.detect_encoding(content)
            self.text = self._original = content.decode(self._encoding)

    def add(self, entry: Entry, *, force: bool) -> None:
        with self._reading():
            self.text = entry.added(self.text, force=force)

    def remove(self, entry: Entry) -> None:
        with self._reading():
            self.text = entry.removed(self.text)

    def has(self, entry: Entry) -> bool:
        with self._reading():
            return entry.removed(self.text) != self.text

    def check_untouched(self) -> None:
        """A running Claude Code rewrites ~/.claude.json all the time."""
        with self._reading():
            if self.text != self._original and self._content() != self._as_read:
                raise Failure(
                    f"Another program has just written {self.path}. Nothing was changed; try again."
                )

    def write(self) -> str:
        """Says what became of the file."""
        if self.text == self._original:
            return "unchanged"
        if EMPTY.fullmatch(self.text) and not self.path.is_symlink():
            self._delete()
            return "deleted"
        mode = self._target.stat().st_mode & 0o777 if self.existed else 0o666 if self.root else home.PRIVATE
        home.replace(self._target, self.text.encode(self._encoding), mode)
        if self.existed:
            self._target.chmod(mode)
        return "changed" if self.existed else "created"

    def _content(self) -> bytes:
        return self._target.read_bytes() if self._target.exists() else b""

    def _delete(self) -> None:
        self.path.unlink()
        with suppress(OSError):
            for folder in self.path.parents:
                if self.root not in folder.parents:
                    break
                folder.rmdir()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Taken:
            taken = f"{self.path} already has another server named {NAME}."
            raise Failure(f"{taken} Nothing was changed. Add --force to replace it.") from None
        except (OSError, ValueError, RuntimeError) as error:
            raise Failure(f"{self.path} cannot be read: {error}. Nothing was changed.") from None
