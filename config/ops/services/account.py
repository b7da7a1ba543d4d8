"""Who runs the embedded servers. PostgreSQL refuses to run as root."""

import contextlib
import os
import pwd
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from config.ops.services.console import CannotRun, warn

# Whatever runs as this account can reach the database, so it must not be a shared one such as `nobody`.
NAME = "teamlore"
USERADD_OPTIONS = ("--system", "--user-group", "--no-create-home", "--shell", "/usr/sbin/nologin")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_services(cls) -> "Account":
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        entry = _find_account() or _add_account()
        if entry is None:
            raise CannotRun(
                f"PostgreSQL will not run as root, and the account {NAME} could not be added for it; "
                "add it, or start Teamlore as another user."
            )
        return cls(entry.pw_uid, entry.pw_gid)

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


def _find_account() -> pwd.struct_passwd | None:
    with contextlib.suppress(KeyError):
        return pwd.getpwnam(NAME) if sys.platform == "linux" else None
    return None


def _add_account() -> pwd.struct_passwd | None:
    # A failure is no verdict: another Teamlore may have added it at the same moment.
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        command = ["useradd", *USERADD_OPTIONS, NAME]
        subprocess.run(command, env={"PATH": "/usr/sbin:/sbin:/usr/bin"}, capture_output=True, check=True)
        warn(f"Added the system account {NAME}, since PostgreSQL will not run as root.")
    return _find_account()
