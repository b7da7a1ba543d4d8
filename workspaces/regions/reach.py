"""The way to a region's database, and what people are told when there is none."""

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from workspaces.errors import Unavailable
from workspaces.regions.catalogue import Region

RETRY_SECONDS = 5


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
