"""Requests to addresses that an admin or a provider named, kept off private networks.

The name is resolved once, and the connection is made to the very address that was checked. HTTP libraries
resolve it again, which would let the name change its answer in between.
"""

import json
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import SplitResult, urlencode, urljoin, urlsplit

from django.conf import settings

from workspaces.errors import Invalid

NAT64 = ip_network("64:ff9b::/96")

PATIENCE_SECONDS = 10.0
MOST_BYTES = 2**20
MOST_REDIRECTS = 3
PORTS = {"https": 443, "http": 80}


def is_public(address: str) -> bool:
    ip = _unwrap(address)
    is_site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or is_site_local)


def is_allowed_by_operator(address: str) -> bool:
    return any(_unwrap(address) in ip_network(network) for network in settings.PRIVATE_NETWORKS)


def _unwrap(address: str) -> IPv4Address | IPv6Address:
    """Several kinds of IPv6 address are another way to write an IPv4 one."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    if ip in NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip


@dataclass(frozen=True)
class Answer:
    url: str
    status: int
    location: str
    body: bytes

    def json(self, kind: type = dict) -> Any:
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(self.body), kind):
                return value
        raise Invalid(f"{self.url} answered with status {self.status}, and not with the JSON expected.")


def get(url: str, *, bearer: str = "") -> Answer:
    """A request with a credential follows no redirect."""
    headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
    for _ in range(MOST_REDIRECTS + 1):
        answer = exchange("GET", url, headers)
        if answer.status == 200:
            return answer
        if bearer or not answer.location:
            raise Invalid(f"{url} answered with status {answer.status}.")
        url = answer.location
    raise Invalid(f"{url} is one redirect too many.")


def post(url: str, form: Mapping[str, str], headers: Mapping[str, str]) -> Answer:
    headers = {"Content-Type": "application/x-www-form-urlencoded", **headers}
    return exchange("POST", url, headers, urlencode(form))


def web_address(url: object) -> SplitResult:
    with suppress(ValueError):
        if isinstance(url, str) and url.isprintable():
            parts = urlsplit(url)
            if parts.scheme in PORTS and parts.hostname and parts.port != 0 and "@" not in parts.netloc:
                return parts
    raise Invalid(f"{str(url)[:200]!r} is not a web address. It should start with https://.")


def check(url: str) -> str:
    """Refuses now what would be refused later, and returns the host. It connects to nothing."""
    parts = web_address(url)
    # A name may come to resolve later, and is checked again for each request.
    with suppress(OSError, UnicodeError):
        _resolve(parts)
    return str(parts.hostname)


def exchange(method: str, url: str, headers: Mapping[str, str], body: str | bytes | None = None) -> Answer:
    parts = web_address(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    headers = {"Host": parts.netloc, "User-Agent": "Teamlore", "Accept": "application/json, */*", **headers}
    try:
        with _connection(parts) as connection:
            connection.request(method, target, body, headers)
            with connection.getresponse() as response:
                content, location = response.read(MOST_BYTES + 1), response.getheader("Location")
        answer = Answer(url, response.status, urljoin(url, location) if location else "", content)
    except ssl.SSLCertVerificationError as error:
        raise Invalid(f"The certificate of {parts.hostname} is refused: {error.verify_message}.") from None
    except (OSError, HTTPException, ValueError):
        raise Invalid(f"{parts.hostname} could not be reached, or did not answer in time.") from None
    if len(content) > MOST_BYTES:
        raise Invalid(f"{parts.hostname} answered with more than 1 MB.")
    return answer


@contextmanager
def _connection(parts: SplitResult) -> Iterator[HTTPConnection]:
    with _connect(parts) as plain, _deadline(plain), closing(HTTPConnection(parts.netloc)) as connection:
        connection.sock = plain
        if parts.scheme == "https":
            connection.sock = ssl.create_default_context().wrap_socket(plain, server_hostname=parts.hostname)
        yield connection


def _resolve(parts: SplitResult) -> list[str]:
    found = socket.getaddrinfo(parts.hostname, parts.port or PORTS[parts.scheme], type=socket.SOCK_STREAM)
    addresses = [str(address[0]) for *_, address in found]
    for address in addresses:
        _require_allowed(address, parts)
    return addresses


def _connect(parts: SplitResult) -> socket.socket:
    port, addresses = parts.port or PORTS[parts.scheme], _resolve(parts)
    # The first and the last are usually of different families, of which a network may lack one.
    if len(addresses) > 1:
        with suppress(OSError):
            return socket.create_connection((addresses[0], port), PATIENCE_SECONDS)
    return socket.create_connection((addresses[-1], port), PATIENCE_SECONDS)


def _require_allowed(address: str, parts: SplitResult) -> None:
    if is_allowed_by_operator(address):
        return
    if not is_public(address):
        remedy = "Whoever runs Teamlore can allow its network with TEAMLORE_PRIVATE_NETWORKS."
        raise Invalid(f"{parts.hostname} leads to a private address. {remedy}")
    if parts.scheme != "https":
        raise Invalid(f"{parts.hostname} is on the internet, so its address must start with https://.")


@contextmanager
def _deadline(plain: socket.socket) -> Iterator[None]:
    """A socket's own timeout restarts with each byte, so a slow server could keep this thread for ever."""

    is_late = threading.Event()

    def cut_off() -> None:
        is_late.set()
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    with plain.dup() as handle:
        timer = threading.Timer(PATIENCE_SECONDS, cut_off)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
    if is_late.is_set():
        raise TimeoutError
