"""Who runs the embedded servers. PostgreSQL refuses to run as root."""

import contextlib
import os
import pwd
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from config.services.console import CannotRun

UNPRIVILEGED_NAMES = ("teamlore", "nobody")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_services(cls) -> "Account":
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        if sys.platform == "linux":
            for name in UNPRIVILEGED_NAMES:
                with contextlib.suppress(KeyError):
                    entry = pwd.getpwnam(name)
                    return cls(entry.pw_uid, entry.pw_gid)
        raise CannotRun("PostgreSQL will not run as root on this machine, so start Teamlore as another user.")

    @property
    def is_another(self) -> bool:
        return self.uid != os.geteuid()

    def take_over(self, folder: Path) -> None:
        """Also mends a folder that was restored from a backup, or last used by another account."""
        if not self.is_another or folder.stat().st_uid == self.uid:
            return
        # The top changes last, so that an interrupted change is made again.
        for path in (*folder.rglob("*"), folder):
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    @contextlib.contextmanager
    def acting(self) -> Iterator[None]:
        """Root in a container may not look into another account's processes, but that account may."""
        uid, gid = os.geteuid(), os.getegid()
        os.setegid(self.gid)
        os.seteuid(self.uid)
        try:
            yield
        finally:
            os.seteuid(uid)
            os.setegid(gid)
