"""The types of value that a setting can have."""

import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from config.ops.backups.remote import places

MOST_HOURS, MOST_DAYS = 100_000, 10_000
REGION_NAME = re.compile(r"[a-z][a-z0-9-]{0,19}")
YES, NO = ("true", "yes", "y", "on", "ok", "1"), ("false", "no", "n", "off", "0")
ESCAPING = " (in a password, write # as %23, / as %2F and ? as %3F)"


@dataclass(frozen=True)
class Type:
    # Raises ValueError for a bad value.
    parse: Callable[[str], Any]
    # Completes "give ...", in the error for a bad value.
    wanted: str = ""
    # What the code gets for a setting that has neither a value nor a default.
    unset: Any = ""


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def whole_number(*, least: int = 0) -> Type:
    def parse(text: str) -> int:
        _require(int(text) >= least)
        return int(text)

    return Type(parse, f"a whole number, {least} or more", unset=None)


def one_of(*choices: str) -> Type:
    def parse(text: str) -> str:
        _require(text.strip().lower() in choices)
        return text.strip().lower()

    return Type(parse, f"one of: {', '.join(choices)}")


def url(scheme: str, wanted: str) -> Type:
    """`scheme` is a regular expression."""

    def parse(text: str) -> str:
        # Python takes a bracket in a password for the start of an IPv6 address.
        parts = urlsplit(re.sub(r"(?<=://)[^/?#]*@", "user@", text.strip(), count=1))
        _require(re.match(f"(?:{scheme})://", text.strip(), re.IGNORECASE))
        # An unescaped `#`, `/` or `?` in a password ends the host early, and leaves the `@` behind it.
        is_cut_short = ":" in parts.netloc and "@" not in parts.netloc and "@" in text
        _require(not (is_cut_short and "@" in parts.path + parts.fragment + parts.query.partition("=")[0]))
        # PostgreSQL takes a list of hosts.
        _require("," in parts.netloc or parts.port != 0)
        return text.strip()

    return Type(parse, wanted)


def _origin(text: str) -> str:
    origin = text.strip().rstrip("/")
    _require(re.fullmatch(r"https?://[^/\s@?#]+", origin))
    _require(urlsplit(origin).hostname and urlsplit(origin).port != 0)
    return origin


def _hours(text: str) -> float:
    _require(0 <= float(text) <= MOST_HOURS)
    return float(text)


def _days(text: str) -> float:
    _require(0 <= float(text) <= MOST_DAYS)
    return float(text)


def _switch(text: str) -> bool:
    _require(text.strip().lower() in (*YES, *NO))
    return text.strip().lower() in YES


def _list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _networks(text: str) -> list[str]:
    for network in _list(text):
        ipaddress.ip_network(network)
    return _list(text)


def _dns_server(text: str) -> str:
    server = urlsplit(f"//{text.strip()}")
    _require(ipaddress.ip_address(server.hostname or "") and server.port != 0)
    return text.strip()


def _region_names(text: str) -> list[str]:
    names = _list(text.lower())
    _require(all(map(REGION_NAME.fullmatch, names)))
    return list(dict.fromkeys(names))


def _folder(text: str) -> Path:
    try:
        folder = Path(text.strip()).expanduser()
    except RuntimeError as error:
        raise ValueError from error
    # The worker runs in another directory.
    _require(folder.is_absolute())
    return folder


TEXT = Type(str.strip)
# Spaces at its ends count.
EXACT_TEXT = Type(str)
LIST = Type(_list, unset=[])
SWITCH = Type(_switch, "true or false")
HOURS = Type(_hours, f"a number of hours from 0 to {MOST_HOURS:,}", unset=None)
DAYS = Type(_days, f"a number of days from 0 to {MOST_DAYS:,}", unset=None)
FOLDER = Type(_folder, "an absolute path", unset=None)
REMOTE_PLACE = Type(places.parse, f"{places.FORMS}, or {places.NONE}")
NETWORKS = Type(_networks, "addresses or networks, such as 10.4.0.0/16,10.9.0.7", unset=[])
DNS_SERVER = Type(_dns_server, "an IP address and perhaps a port, such as 10.0.0.2:5353 or [fd00::2]")
REGION_NAMES = Type(_region_names, "names of up to 20 letters, digits and hyphens, such as default,eu-west")
ORIGIN = Type(_origin, "a scheme and a host with no path, such as https://lore.example.com")
URL = url(r"[a-z][a-z0-9+.-]*", f"an address such as SCHEME://HOST:PORT{ESCAPING}")
DATABASE = url(
    "postgres|postgresql|psql|pgsql",
    f"a PostgreSQL database as postgresql://USER:PASSWORD@HOST/NAME{ESCAPING}",
)
MAIL_SERVER = url(
    r"smtps?|smtp\+tls|smtp\+ssl|(?:console|file|memory|dummy)mail",
    f"a mail server as smtp+tls://USER:PASSWORD@HOST:587{ESCAPING}",
)
