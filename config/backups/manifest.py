"""What a backup says about itself. Every later version must go on reading each format."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from config.regions import DEFAULT, NAME

FORMAT = "teamlore-backup"
VERSION = 1
SECRET_KEY = "secret-key"


class Foreign(ValueError):
    pass


class Newer(ValueError):
    pass


@dataclass(frozen=True)
class Manifest:
    # The files of one backup share it.
    id: str
    installation: str
    taken_at: datetime
    reason: str
    teamlore: str
    # The migrations that had been applied to each database in this file.
    databases: dict[str, list[str]]
    # The region of every workspace, by its id.
    workspaces: dict[str, str]
    # What the environment said about regions and the encoder; none of it is secret.
    settings: dict[str, str]
    sha256: dict[str, str]
    # Where the server lists what it revokes and erases.
    revocations: str = ""

    def encode(self) -> bytes:
        fields = asdict(self) | {"taken_at": self.taken_at.isoformat()}
        return json.dumps({"format": FORMAT, "version": VERSION, **fields}, indent=2).encode()

    @classmethod
    def decode(cls, text: bytes) -> "Manifest":
        """Raises `ValueError`. Unknown fields are passed over, so that adding one needs no new version."""
        found = json.loads(text)
        if not isinstance(found, dict) or found.get("format") != FORMAT:
            raise Foreign
        if _field(found, "version", int) > VERSION:
            raise Newer
        manifest = cls(
            **{name: _field(found, name, str) for name in ("id", "installation", "reason", "teamlore")},
            **{name: _mapping(found, name, str) for name in ("workspaces", "settings", "sha256")},
            taken_at=datetime.fromisoformat(_field(found, "taken_at", str)),
            databases=_mapping(found, "databases", list),
            revocations=str(found.get("revocations", "")),
        )
        manifest._check()
        return manifest

    def _check(self) -> None:
        members = {member_for(name) for name in self.databases}
        if DEFAULT in self.databases:
            members.add(SECRET_KEY)
        is_sound = (
            self.taken_at.tzinfo
            and self.databases
            and members <= self.sha256.keys()
            and all(NAME.fullmatch(name) for name in self.databases)
            and all(isinstance(one, str) for applied in self.databases.values() for one in applied)
        )
        if not is_sound:
            raise ValueError("its manifest does not add up")


def member_for(database: str) -> str:
    return "control.dump" if database == DEFAULT else f"region-{database}.dump"


def _field(found: dict[str, Any], name: str, kind: type) -> Any:
    if not isinstance(found.get(name), kind):
        raise ValueError(f"its manifest lacks {name}")
    return found[name]


def _mapping(found: dict[str, Any], name: str, kind: type) -> Any:
    mapping = _field(found, name, dict)
    return {key: _field(mapping, key, kind) for key in mapping}
