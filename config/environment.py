"""The settings of this process: their values, and where each came from.

`teamlore` copies the settings file into its environment before it does anything else. Children and libraries
thus get the same values, and a child that is restarted gets those that the server started with.
"""

import difflib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Any

from config import settings_table
from config.ops.services.console import CannotRun
from config.setting_types import LIST
from config.settings_table import REGION, SETTINGS

# Tells children which variables `teamlore` added, and from where.
SOURCES = "_TEAMLORE_SOURCES"
HIDDEN = "********"
PREFIX = "TEAMLORE_"
# Kubernetes sets these for a service that is called teamlore.
SERVICE_LINK = re.compile(r"TEAMLORE_(\w+_)?(SERVICE_(HOST|PORT)\w*|PORT_\d+_(TCP|UDP)\w*)")
OPTIONS_OF_SERVE = {"TEAMLORE_HOST": "--host", "TEAMLORE_PORT": "--port"}


class Origin(StrEnum):
    ENVIRONMENT = "environment"
    FILE = "file"
    LAST_START = "last start"
    DEFAULT = "default"


@dataclass(frozen=True)
class Source:
    origin: str
    file: str = ""
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.file else f"the {self.origin}"


def add(values: Mapping[str, tuple[str, Source]]) -> None:
    """What the environment has already wins, even if it is empty."""
    sources = _sources()
    for name, (value, where) in values.items():
        if name not in os.environ:
            os.environ[name], sources[name] = value, astuple(where)
    os.environ[SOURCES] = json.dumps(sources)


def source(name: str) -> Source:
    if name not in os.environ:
        return Source(Origin.DEFAULT)
    return Source(*_sources().get(name, [Origin.ENVIRONMENT]))


def names_in_use() -> list[str]:
    """The settings that have a value, and whatever else came from the file."""
    added = _sources()
    return [name for name in os.environ if name in added or settings_table.find(name)]


def _sources() -> dict[str, Any]:
    return dict(json.loads(os.environ.get(SOURCES, "{}")))


def read(name: str) -> Any:
    """A setting's value or default, as the type that the table gives it."""
    setting = settings_table.find(name)
    assert setting, f"config/settings_table.py lacks {name}."
    text = os.environ.get(name, setting.default)
    # An empty list is a choice; any other empty value means the default.
    if not text.strip() and setting.type is not LIST:
        text = setting.default
    if not text:
        return setting.type.unset
    try:
        return setting.type.parse(text)
    except ValueError:
        # In a malformed address there is no telling which part is the password.
        fault = "cannot be used" if setting.is_secret or re.search("[@=]", text) else f"is {text!r}"
        raise CannotRun(f"{name} {fault} (from {source(name)}); give {setting.type.wanted}.") from None


def check() -> None:
    """Names every bad value at once, so that one round of editing is enough."""
    faults = []
    for name in filter(settings_table.find, names_in_use()):
        try:
            read(name)
        except CannotRun as fault:
            faults.append(str(fault))
    if faults:
        raise CannotRun("\n".join(faults))


def without_secrets(name: str, value: str) -> str:
    """A variable that the table does not know may be a secret."""
    setting = settings_table.find(name)
    if not setting or setting.is_secret:
        return value and HIDDEN
    value = re.sub(r"(?i)([?&][\w-]*(?:pass|secret|token|key|sig)[\w-]*=)[^&]*", rf"\1{HIDDEN}", value)
    # A user with no password is often a token.
    return re.sub(r"://([^:/@]*:)?.*@", rf"://\1{HIDDEN}@", value)


def unknown_names() -> Iterator[str]:
    """A sentence for each variable that looks like a setting, and has no effect."""
    known = list(spelt_out(read("TEAMLORE_REGIONS")))
    for name in sorted(set(os.environ) - {*known, SOURCES}):
        if SERVICE_LINK.fullmatch(name) or os.environ[name].startswith("tcp://"):
            continue
        where = source(name)
        meant = _probably_meant(name, known, is_in_file=where.origin == Origin.FILE)
        stated = f"{name} (from {where})"
        if settings_table.find(name):
            yield f"{stated} is for a region that TEAMLORE_REGIONS does not name, so it has no effect."
        elif name in OPTIONS_OF_SERVE:
            yield f"{stated} is not a setting. Use `teamlore serve {OPTIONS_OF_SERVE[name]}`."
        elif meant:
            yield f"{stated} is not a setting. Did you mean {meant}?"
        elif name.upper().startswith(PREFIX):
            yield f"{stated} is not a setting, so it has no effect."


def spelt_out(regions: Iterable[str]) -> Iterator[str]:
    """The name of every setting, with those of each of these regions."""
    prefixes = [f"TEAMLORE_REGION_{name.upper().replace('-', '_')}_" for name in regions]
    for setting in SETTINGS:
        if setting.is_for_each_region:
            yield from (setting.name.replace(REGION, prefix) for prefix in prefixes)
        else:
            yield setting.name


def _probably_meant(name: str, known: list[str], *, is_in_file: bool) -> str | None:
    """Ours are compared without their prefix, which would make any two of them look alike."""
    first, _, rest = name.upper().partition("_")
    short = {each.removeprefix(PREFIX): each for each in known}
    if difflib.get_close_matches(first, ["TEAMLORE"], cutoff=0.8):
        found = difflib.get_close_matches(rest, short, cutoff=0.7)
    elif is_in_file:
        found = difflib.get_close_matches(name.upper().removeprefix("LORE_"), short, cutoff=0.85)
    else:
        # The environment is full of other programs' variables.
        found = difflib.get_close_matches(name, set(short) & set(known), cutoff=0.9)
    return short[found[0]] if found else None
