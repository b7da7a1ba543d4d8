"""This node's databases, by the name of their region; "default" is the control database."""

import os
from collections import Counter
from collections.abc import Iterable

from django.conf import settings

from config import regions
from config.regions import DEFAULT
from workspaces.regions import catalogue


def here() -> dict[str, str]:
    """With their aliases, the control database first."""
    return {DEFAULT: "default"} | {one.name: one.database for one in catalogue.here() if one.name != DEFAULT}


def is_embedded(name: str) -> bool:
    if name == DEFAULT:
        return not os.environ.get("DATABASE_URL")
    return any(one.name == name and one.is_embedded for one in regions.declared())


def variable(name: str) -> str:
    return "DATABASE_URL" if name == DEFAULT else regions.variable(name, "DATABASE_URL")


def title(name: str) -> str:
    return "the control database" if name == DEFAULT else f"the region {name}"


def titles(names: Iterable[str]) -> str:
    *others, last = map(title, names)
    return f"{', '.join(others)} and {last}" if others else last


def subject(name: str) -> str:
    return "The control database" if name == DEFAULT else f"The database of the region {name}"


def stranded(workspaces_by_region: Counter[str]) -> tuple[str, str] | None:
    """What is wrong and its remedy, if workspaces lie in regions that the settings do not define."""
    if not (undefined := sorted(set(workspaces_by_region) - set(settings.REGIONS))):
        return None
    counts = ", ".join(f"{workspaces_by_region[name]} in {name}" for name in undefined)
    remedy = f"Set TEAMLORE_REGIONS={','.join([*settings.REGIONS, *undefined])}"
    if DEFAULT in undefined:
        remedy += f" ({DEFAULT} is where workspaces lie that were made before any region was named)"
    return (
        f"Workspaces lie in regions that the settings do not define, and cannot be reached: {counts}.",
        f"{remedy}. Move them out before you drop a region.",
    )
