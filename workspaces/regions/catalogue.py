"""The regions that the operator has defined, as this node sees them."""

from dataclasses import dataclass

from django.conf import settings

from workspaces.errors import Invalid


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
