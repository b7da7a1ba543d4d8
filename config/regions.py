"""The regions that the settings declare.

The settings and the supervisor both read this, so it knows nothing of Django.
"""

import os
from dataclasses import dataclass

from config.environment import read
from config.ops.services.console import CannotRun
from config.setting_types import REGION_NAME

# The one region that needs no database of its own: its content lies beside the control data.
DEFAULT = "default"
NAME = REGION_NAME


@dataclass(frozen=True)
class Declared:
    name: str
    label: str
    database_url: str
    url: str
    allows_outside_encoder: bool

    @property
    def is_in_control(self) -> bool:
        return self.name == DEFAULT

    @property
    def is_embedded(self) -> bool:
        """Whether `teamlore serve` runs a PostgreSQL for it."""
        return not (self.is_in_control or self.database_url or self.url or os.environ.get("DATABASE_URL"))


def declared() -> list[Declared]:
    """The first is where a workspace goes unless its owner picks another."""
    regions = [_read(name) for name in read("TEAMLORE_REGIONS") or [DEFAULT]]
    taken = {os.environ.get("DATABASE_URL"): "DATABASE_URL"}
    for region in regions:
        own = variable(region.name, "DATABASE_URL")
        if region.database_url and (other := taken.setdefault(region.database_url, own)) != own:
            raise CannotRun(f"{own} is the same as {other}; a region needs a database of its own.")
    return regions


def variable(name: str, setting: str) -> str:
    return f"TEAMLORE_REGION_{name.upper().replace('-', '_')}_{setting}"


def database_variable(name: str) -> str:
    return "DATABASE_URL" if name == DEFAULT else variable(name, "DATABASE_URL")


def _read(name: str) -> Declared:
    label, database_url, url, outside = (
        read(variable(name, setting)) for setting in ("LABEL", "DATABASE_URL", "URL", "OUTSIDE_ENCODER")
    )
    usual_label = "Default" if name == DEFAULT else name.upper()
    region = Declared(name, label or usual_label, database_url, url, outside != "forbid")
    _check(region)
    return region


def _check(region: Declared) -> None:
    database, url = variable(region.name, "DATABASE_URL"), variable(region.name, "URL")
    if region.is_in_control and region.database_url:
        raise CannotRun(
            f"The region {DEFAULT} lies in the control database; unset {database} or use another name."
        )
    if not (region.is_in_control or region.is_embedded or region.database_url or region.url):
        raise CannotRun(f"The region {region.name} needs {database}, or {url} if other nodes serve it.")
