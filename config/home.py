"""The data folder, and where its embedded services can be reached.

The settings import this, so it stays light and knows nothing of Django.
"""

import fcntl
import hashlib
import json
import os
import secrets
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

DEFAULT_URL = "http://127.0.0.1:8000"
DATABASE_NAME = DATABASE_USER = "teamlore"
# This only names the socket's file. It is spelt out so that a stray PGPORT changes nothing.
DATABASE_PORT = 5432
# Stands in while `teamlore restore` runs, so that loading the settings makes up no key.
NO_SECRET_KEY = "none until it is restored"


def cache_folder() -> Path:
    """Where downloads that all data folders share are kept."""
    return _folder("TEAMLORE_CACHE", xdg="XDG_CACHE_HOME", usual="~/.cache")


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(_folder("TEAMLORE_HOME", xdg="XDG_DATA_HOME", usual="~/.local/share"))

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that already holds other things may be shared on purpose, so its mode is left
        # alone. Everything that Teamlore puts in it is private by itself.
        if self.path.stat().st_uid == os.geteuid() and set(self.path.iterdir()) <= {self.settings_file}:
            self.path.chmod(0o700)

    def subfolder(self, name: str) -> Path:
        self.create()
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def region(self, name: str) -> "Home":
        """An embedded region is a data folder of its own, with only a PostgreSQL in it."""
        return Home(self.path / "regions" / name)

    def secret_key(self) -> str:
        file = self.path / "secret-key"
        if not file.exists():
            self._generate_once(file)
        # Only the line's end goes, since a restored key may have come from the environment with spaces.
        return file.read_text().removesuffix("\n")

    def adopt_secret_key(self, key: str) -> None:
        """A former key is set aside, in case some other database depends on it."""
        file = self.path / "secret-key"
        if file.exists() and self.secret_key() != key:
            file.rename(self.path / f"secret-key.replaced-{int(time.time())}")
        self.write(file, key)

    def url(self) -> str:
        """The address that the last `serve` on this folder served."""
        try:
            return (self.path / "url").read_text().strip()
        except FileNotFoundError:
            return DEFAULT_URL

    def remember_url(self, url: str) -> None:
        self.write(self.path / "url", url)

    def layout(self) -> dict[str, str | None]:
        """The regions and servers of the last `serve` on this folder, by their variables."""
        try:
            return dict(json.loads((self.path / "layout.json").read_text()))
        except (OSError, ValueError):
            return {}

    def remember_layout(self, layout: dict[str, str | None]) -> None:
        self.write(self.path / "layout.json", json.dumps(layout))

    @property
    def settings_file(self) -> Path:
        return self.path / "settings.env"

    @property
    def revocations(self) -> Path:
        return self.path / "revocations.jsonl"

    @property
    def sockets(self) -> Path:
        # A socket's path may not exceed about 100 bytes, so it cannot be in the data folder. TMPDIR
        # is ignored because a command in another shell must arrive at the same place.
        digest = hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()
        return Path("/tmp", f"teamlore-{digest[:16]}")

    @property
    def database_socket(self) -> Path:
        return self.sockets / f".s.PGSQL.{DATABASE_PORT}"

    @property
    def broker_socket(self) -> Path:
        return self.sockets / "valkey.sock"

    def database_url(self) -> str:
        return f"postgresql://{DATABASE_USER}@:{DATABASE_PORT}/{DATABASE_NAME}?host={self.sockets}"

    def broker_url(self) -> str:
        return f"redis+socket://{self.broker_socket}"

    def _generate_once(self, file: Path) -> None:
        self.create()
        folder = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            if not file.exists():
                self.write(file, secrets.token_urlsafe(48))
        finally:
            os.close(folder)

    def write(self, file: Path, text: str) -> None:
        """Readers see all of the file or none, and only its owner can read it."""
        self.create()
        with tempfile.NamedTemporaryFile("w", dir=self.path, delete=False) as draft:
            draft.write(f"{text}\n")
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(file)


def _folder(variable: str, *, xdg: str, usual: str) -> Path:
    chosen = os.environ.get(variable) or Path(os.environ.get(xdg) or usual, "teamlore")
    return Path(chosen).expanduser().resolve()
