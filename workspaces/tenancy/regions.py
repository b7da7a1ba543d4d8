"""The regions that the operator has defined, and the way to each one's database."""

from dataclasses import dataclass

from django.conf import settings
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from workspaces.errors import Invalid, Unavailable

RETRY_SECONDS = 5


@dataclass(frozen=True)
class Region:
    name: str
    label: str
    # The database's alias; empty if this node was not given it.
    database: str = ""
    # Where the nodes that have its database answer.
    url: str = ""
    allows_outside_encoder: bool = False
    is_embedded: bool = False

    def __str__(self) -> str:
        return self.label

    @property
    def is_in_control(self) -> bool:
        return self.database == "default"


def get(name: str) -> Region:
    """One that the settings no longer define is simply out of reach."""
    if (found := settings.REGIONS.get(name)) is None:
        return Region(name, name)
    traits = found["OUTSIDE_ENCODER"], found.get("IS_EMBEDDED", False)
    return Region(name, found["LABEL"], found["DATABASE"], found["URL"], *traits)


def everywhere() -> list[Region]:
    return [get(name) for name in settings.REGIONS]


def here() -> list[Region]:
    return [region for region in everywhere() if region.database]


def aliases() -> list[str]:
    """Of all this node's databases, the control database first."""
    return list(dict.fromkeys(["default", *(region.database for region in here())]))


def usual() -> str:
    return str(next(iter(settings.REGIONS)))


def chosen(name: str) -> Region:
    if name not in settings.REGIONS:
        raise Invalid(f"There is no such region. Use one of: {', '.join(settings.REGIONS)}.", field="region")
    return get(name)


class RegionAway(Unavailable):
    def __init__(self, region: Region) -> None:
        message = f"The region {region}, where this workspace's content lives, cannot be reached just now."
        is_known = region.database or region.url
        advice = "Try again shortly." if is_known else "Ask whoever runs Teamlore to define it again."
        super().__init__(f"{message} {advice}", wait=RETRY_SECONDS)


def connection(region: Region) -> BaseDatabaseWrapper:
    if not region.database:
        raise RegionAway(region)
    return connections[region.database]
